import { existsSync } from 'node:fs';
import { ISOLATIONS } from '@shoal/driver';
import { type Command, Option } from 'commander';
import { dashboardChannel } from './dashboard/channel.ts';
import type { EngineFlags } from './engines/engine-command.ts';
import { addEngineFlags, checkEngineFlags } from './engines/engine-flags.ts';
import { PORTS_FLAG, toCount } from './flag-values.ts';
import { addJobFlags } from './job-flags.ts';
import { type RunFlags, runHere } from './job-run.ts';
import { toWords } from './shell-words.ts';

export function addRunCommand(program: Command): void {
  const runCommand = program
    .command('run')
    .description("Run a job, and print its result as JSON. Everything else, tasks' output included, goes to stderr.");
  addJobFlags(runCommand, ISOLATIONS)
    .option('--hosts <names>', 'hosts to start evaluators on, such as n1,n2 or n1=/dc1/rack1,n2=/dc1/rack2')
    .option('--launcher <command>', 'run as COMMAND HOST WORDS... to reach a host (default: ssh)', toWords)
    .option('--remote-node <path>', "Node on the hosts (default: this one's path, or else node)")
    .option('--address <ip>', 'the address that the driver listens on')
    .option(...PORTS_FLAG)
    .option('-q, --quiet', "show no progress: only the job's own output, warnings and errors")
    .addOption(new Option('--log-format <format>', 'of what goes to stderr (default: text)').choices(['text', 'json']))
    .option('--trace <file>', 'record every call, as Chrome trace events that Perfetto opens')
    .option('--cpu-prof <folder>', 'write a CPU profile of each evaluator there')
    .option('--ui', 'serve a dashboard of the job on loopback')
    .addOption(new Option('--ui-port <number>', 'its port (default: any)').argParser(toCount).implies({ ui: true }))
    .addHelpText('after', '\nExample:\n  shoal run train.ts --hosts n1,n2 -- data.csv')
    .action(async (path: string, args: string[], flags: RunFlags & { on?: string }, command: Command) => {
      if (flags.launcher !== undefined && flags.hosts === undefined) command.error('error: --launcher needs --hosts');
      if (flags.remoteNode !== undefined && flags.hosts === undefined)
        command.error('error: --remote-node needs --hosts');
      if (flags.nodeFlag && flags.isolation === 'inline')
        command.error('error: --node-flag cannot be used with --isolation inline');
      checkEngineFlags(command);
      // A job file that is missing gets its error, and no dashboard.
      if (flags.ui && !dashboardChannel() && existsSync(path)) {
        const { DashboardHost } = await import('./dashboard/host.ts');
        process.exitCode = await new DashboardHost(path, flags).run();
      } else if (flags.on) {
        const { runOnEngine } = await import('./engines/engine-command.ts');
        process.exitCode = await runOnEngine(path, args, flags as EngineFlags);
      } else process.exitCode = await runHere(path, args, flags);
      await dashboardChannel()?.flush();
    });
  addEngineFlags(runCommand);
}
