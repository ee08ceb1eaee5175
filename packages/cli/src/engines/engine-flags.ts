/** The flags of `shoal run --on`, as declarations. What they do is loaded only when it is used. */
import { type Command, Option } from 'commander';
import { toCount, toList, toMilliseconds, toNumber, within } from '../flag-values.ts';

const toCpus = within(0.01, 100_000, toNumber);
const toMemory = within(128, 100_000_000, toCount);

const OPTIONS: Record<'both' | 'slurm' | 'kubernetes', Option[]> = {
  both: [
    new Option('--nodes <count>', "how many workers (default: the allocation's nodes, or 1)").argParser(
      within(1, 10_000, toCount),
    ),
    new Option('--cpus <count>', "of each worker (default: Slurm's, or 1)").argParser(toCpus),
    new Option('--memory <mb>', "of each worker (default: Slurm's, or 1024)").argParser(toMemory),
    new Option('--start-timeout <seconds>', 'for all workers to be up (default: none on Slurm, or 600)').argParser(
      within(1, 2_000_000, toMilliseconds),
    ),
    new Option('--dry-run', 'print what would be submitted').conflicts('ui'),
  ],
  slurm: [
    new Option('--partition <name>', 'as for srun'),
    new Option('--time <limit>', 'as for srun, such as 1:30:00'),
    new Option('--constraint <features>', 'as for srun'),
    new Option('--srun-flag <flag>', 'any other, as in --srun-flag=--account=physics').argParser(toList),
  ],
  kubernetes: [
    new Option('--image <image>', 'any with Node on its PATH (default: node:MAJOR-slim, as this Node)'),
    new Option('--context <name>', 'default: the current one'),
    new Option('--namespace <name>', "default: the context's"),
    new Option('--pod-patch <file>', 'a strategic merge patch for every Pod, whose container is named shoal'),
    new Option('--driver-cpus <count>', 'of the Pod with the master and the driver (default: 1)').argParser(toCpus),
    new Option('--driver-memory <mb>', 'the same for memory (default: 1024)').argParser(toMemory),
    new Option('--orphan-timeout <seconds>', 'how long Pods go on without this command (default: 60)').argParser(
      within(5, 2_000_000, toMilliseconds),
    ),
  ],
};
const HEADINGS = { both: 'On Slurm or Kubernetes:', slurm: 'On Slurm:', kubernetes: 'On Kubernetes:' };

export function addEngineFlags(command: Command): void {
  const on = new Option('--on <engine>', 'have an engine start the workers').choices(['slurm', 'kubernetes']);
  command.addOption(on.conflicts('hosts').helpGroup(HEADINGS.both));
  for (const [engine, heading] of Object.entries(HEADINGS)) {
    for (const option of OPTIONS[engine as keyof typeof HEADINGS]) command.addOption(option.helpGroup(heading));
  }
}

/** A flag that would have no effect is a mistake. */
export function checkEngineFlags(command: Command): void {
  const flags = command.opts();
  for (const [engine, options] of Object.entries(OPTIONS)) {
    if (engine === flags.on || (engine === 'both' && flags.on)) continue;
    const stray = options.find((option) => flags[option.attributeName()] !== undefined);
    if (stray) command.error(`error: ${stray.long} needs --on${engine === 'both' ? '' : ` ${engine}`}`);
  }
  if (flags.on && flags.isolation === 'inline') command.error('error: --isolation inline cannot be used with --on');
  if (flags.on === 'kubernetes' && flags.cpuProf) command.error('error: --cpu-prof cannot be used on Kubernetes');
  if (flags.on === 'kubernetes' && flags.address) command.error('error: --address cannot be used on Kubernetes');
}
