import { Command, InvalidArgumentError } from 'commander';
import { floats, KiB, MiB, OPERATORS, type OperatorName, rows, type Size } from '../workload/cell.ts';
import { STYLES, type Style } from '../workload/counted-plan.ts';
import { CONTENDERS } from './contenders.ts';

export interface Options {
  suites: string[];
  only?: string[];
  operators?: OperatorName[];
  sizes?: Size[];
  members?: number[];
  quick?: boolean;
  tuning?: string;
  style?: Style;
  onePass?: boolean;
  fullGloo?: boolean;
  /** `--runs`, for the suites that pool their samples. */
  runs: number;
  /** `--runs`, for the suites that take the median of their launches. */
  launches: number;
  seed: number;
  /** The page to write, if any. */
  page?: string;
}

type Flags = Omit<Options, 'suites' | 'runs' | 'launches'> & { runs?: number; write?: boolean; out?: string };

function listOf<T>(parse: (word: string) => T): (text: string) => T[] {
  return (text) => text.split(',').map(parse);
}

function oneOf(names: readonly string[]): (word: string) => string {
  return (word) => {
    if (!names.includes(word)) throw new InvalidArgumentError(`Expected one of ${names.join(', ')}.`);
    return word;
  };
}

function integer(least: number, most: number): (word: string) => number {
  return (word) => {
    if (/^\d+$/.test(word) && Number(word) >= least && Number(word) <= most) return Number(word);
    throw new InvalidArgumentError(`Expected an integer from ${least} to ${most}.`);
  };
}

function size(word: string): Size {
  const [, count, unit = 'B'] = /^([1-9]\d*)(B|KiB|MiB|rows)?$/.exec(word) ?? [];
  if (!count) throw new InvalidArgumentError('Expected sizes such as 8B, 64KiB, 1MiB or 1000rows.');
  return unit === 'rows' ? rows(Number(count)) : floats(Number(count) * ({ KiB, MiB }[unit] ?? 1));
}

export function parseOptions(suiteNames: readonly string[], defaultPage: string): Options {
  const contenders = [...Object.keys(CONTENDERS), 'piscina'];
  const suiteName = oneOf(suiteNames);
  const command = new Command('npm run bench --')
    .description(
      'Measures Shoal beside its peers. With no arguments, runs all and writes docs/reference/measurements.md.',
    )
    .argument('[suites...]', suiteNames.join(', '), (word, earlier: string[] = []) => [...earlier, suiteName(word)])
    .option('--write', 'replace the sections of these suites in docs/reference/measurements.md')
    .option('--out <file>', 'write to this page instead, whatever the other options')
    .option('--only <list>', `run only these of ${contenders.join(', ')}`, listOf(oneOf(contenders)))
    .option('--operators <list>', "call these instead of the suite's own", listOf(oneOf(OPERATORS)))
    .option('--sizes <list>', "use these instead of the suite's own: 8B,64KiB,1MiB,1000rows", listOf(size))
    .option('--members <list>', "use these group sizes instead of the suite's own", listOf(integer(2, 64)))
    .option('--quick', 'shorter warm-ups and fewer samples')
    .option('--tuning <json>', "Shoal's `tuning` option, for the suites of collectives")
    .option(
      '--runs <count>',
      'launches of each contender (default: 5 in one-host, solvers, fast-links and data-sets, else 1)',
      integer(1, 99),
    )
    .option('--seed <number>', "one-host: the first launch's seed", integer(0, 2 ** 32), 1)
    .option('--style <name>', `one-host: only ${STYLES.join(' or ')}`, oneOf(STYLES))
    .option('--one-pass', 'one-host: leave out the passes after the first')
    .option('--full-gloo', 'one-host: run Gloo with every seed and group size')
    .addHelpText('after', '\nPeers are found on PATH, or in the folder that BENCH_PEERS names.')
    .parse();
  const { write, out, runs, ...options } = command.opts<Flags>();
  const { only, operators, sizes, members, quick, tuning, style, onePass } = options;
  const isAltered = [only, operators, sizes, members, quick, tuning, style, onePass].some(Boolean);
  if (write && isAltered && !out) command.error('error: the page takes only whole, standard suites. Use --out FILE.');
  const writes = write || (command.args.length === 0 && !isAltered);
  const suites = command.args.length > 0 ? command.args : [...suiteNames];
  return { ...options, runs: runs ?? 1, launches: runs ?? 5, suites, page: out ?? (writes ? defaultPage : undefined) };
}
