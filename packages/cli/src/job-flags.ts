/** The flags that describe a job. They mean the same under `run`, `run --on` and `submit`. */
import type { SubmitOptions } from '@shoal/cluster';
import { type CommandOptions, type Isolation, type JobOptions, preloadedFiles } from '@shoal/driver';
import { type Command, Option } from 'commander';
import { type EnvironmentFlags, readEnvironmentFlags } from './environment-flags.ts';
import { GRACE_FLAG, toCount, toList } from './flag-values.ts';

export interface JobFlags
  extends EnvironmentFlags,
    Pick<JobOptions, 'restarts' | 'isolation' | 'plaintext' | 'inspectTask' | 'cpuProf'>,
    Pick<SubmitOptions, 'include' | 'external'> {
  readonly grace?: number;
}

export function addJobFlags(command: Command, isolations: readonly Isolation[]): Command {
  return command
    .argument('<job>', 'a TypeScript or JavaScript file whose default export is a job')
    .argument('[args...]', 'what the job finds in driver.args; put them after --')
    .addOption(new Option('--isolation <mode>', 'what an evaluator is (default: process)').choices(isolations))
    .option('--restarts <count>', "how often to restart a driver that dies (default: the job's own, or 0)", toCount)
    .option(...GRACE_FLAG)
    .option('--env <name[=value]>', "a variable for the job; without a value, this shell's", toList)
    .option('--env-file <path>', 'a file of NAME=VALUE lines; --env wins over it', toList)
    .option('--node-flag <flag>', "one of Node's for every evaluator, as in --node-flag=--expose-gc", toList)
    .option('--include <path>', 'a file or folder to send to other hosts with the code', toList)
    .option('--external <package>', 'a package that every host has, and that is not sent', toList)
    .option('--plaintext', 'do not encrypt the data between hosts, on a private network')
    .option('--inspect-task <id>', 'have this task wait for a debugger, as in train-0');
}

export function jobOptions(args: string[], flags: JobFlags): JobOptions & CommandOptions & { args: string[] } {
  const { restarts, isolation, plaintext, inspectTask, cpuProf, grace: graceMs } = flags;
  return { args, restarts, isolation, plaintext, inspectTask, cpuProf, graceMs, ...readEnvironmentFlags(flags) };
}

/** For a job that travels as a bundle, which then holds the files that its flags for Node preload. */
export function bundledJobOptions(args: string[], flags: JobFlags): SubmitOptions {
  const { include = [], external } = flags;
  // Its command has refused 'inline' isolation.
  const { nodeFlags = [], ...options } = jobOptions(args, flags) as SubmitOptions;
  if (nodeFlags.length === 0) return { ...options, include, external };
  return { ...options, nodeFlags, include: [...include, ...preloadedFiles(nodeFlags)], external };
}
