import { pathToFileURL } from 'node:url';
import { hosts, ISOLATIONS, type Isolation } from '@shoal/driver';
import { formatResult, loadJob, requireJobFile, runToEnd } from '@shoal/driver/run';
import { type Command, Option } from 'commander';
import { addEngineFlags, checkEngineFlags, type EngineFlags } from './engines/engine-flags.ts';
import { EXIT } from './exit-codes.ts';
import { toCount } from './flag-values.ts';
import { onInterrupt } from './interrupts.ts';
import { formatError } from './presentation.ts';

interface RunFlags extends EngineFlags {
  readonly isolation?: Isolation;
  readonly hosts?: string;
  readonly launcher?: string;
  readonly address?: string;
  readonly restarts?: number;
}

export function addRunCommand(program: Command): void {
  const runCommand = program
    .command('run')
    .description("Run a job, and print its result as JSON. Everything else, tasks' output included, goes to stderr.")
    .argument('<job>', 'a TypeScript or JavaScript file whose default export is a job')
    .argument('[args...]', 'what the job finds in driver.args; put them after --')
    .addOption(new Option('--isolation <mode>', 'what an evaluator is (default: process)').choices(ISOLATIONS))
    .option('--hosts <names>', 'hosts to start evaluators on, such as n1,n2 or n1=/dc1/rack1,n2=/dc1/rack2')
    .option('--launcher <command>', 'run as COMMAND HOST WORDS... to reach a host (default: ssh)')
    .option('--address <ip>', 'the address that the driver listens on')
    .option('--restarts <count>', "how often to restart a driver that dies (default: the job's own, or 0)", toCount)
    .addHelpText('after', '\nExample:\n  shoal run train.ts --hosts n1,n2 -- data.csv')
    .action(async (path: string, args: string[], flags: RunFlags, command: Command) => {
      if (flags.launcher !== undefined && flags.hosts === undefined) command.error('error: --launcher needs --hosts');
      checkEngineFlags(command);
      if (flags.on) await (await import('./engines/engine-command.ts')).runOnEngine(path, args, flags);
      else process.exitCode = await run(path, args, flags);
    });
  addEngineFlags(runCommand);
}

async function run(path: string, args: string[], flags: RunFlags): Promise<number> {
  const print = reserveStdout();
  const interrupter = new AbortController();
  let exitCode: number = EXIT.usage;
  let reported = false;
  const report = (error: unknown): void => {
    if (!reported) process.stderr.write(`${interrupter.signal.aborted ? 'Interrupted' : formatError(error)}\n`);
    reported = true;
  };
  try {
    requireJobFile(path);
    const launcher = flags.launcher?.trim().split(/\s+/);
    const runtime = flags.hosts === undefined ? undefined : hosts(flags.hosts.split(','), { launcher });
    exitCode = EXIT.failure;
    const moduleUrl = pathToFileURL(path).href;
    const job = await loadJob(moduleUrl, path);
    onInterrupt((code) => {
      exitCode = code;
      interrupter.abort();
    });
    const { isolation, address, restarts = job.options?.restarts } = flags;
    const options = { runtime, isolation, address, args, signal: interrupter.signal };
    const json = restarts
      ? await (await import('@shoal/driver/keeper')).supervise(moduleUrl, job, { ...options, restarts }, report)
      : formatResult(await runToEnd(job, options, { onFailure: report }));
    await print(`${json}\n`);
    return EXIT.success;
  } catch (error) {
    report(error);
    return exitCode;
  }
}

/** Sends whatever the job prints to stderr, and returns the only way left to stdout. */
function reserveStdout(): (text: string) => Promise<unknown> {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  // A reader that has had enough, such as head, is no reason to fail.
  for (const stream of [stdout, stderr]) stream.on('error', () => {});
  return (text) => new Promise((done) => write(text, done));
}
