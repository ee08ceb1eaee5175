// npm run soak -- SECONDS: fails if a long job's use of memory, descriptors or listeners grows.
// See docs/internals/testbeds.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';
import { describeGrowth, judge, type Sample } from './verdict.ts';

interface Settings {
  readonly seconds: number;
  readonly restarts: boolean;
  readonly verbose: boolean;
}

const ISOLATIONS = ['process', 'thread', 'inline'];
/** No cycle takes nearly this long, even on a crowded machine. */
const HANG_MS = 120_000;
/** Stops a fast leak before it takes the machine's memory. */
const MAX_RESIDENT_BYTES = 3 * 2 ** 30;

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

function toSeconds(text: string): number {
  if (/^[1-9]\d{0,6}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number above 0.');
}

async function collectSamples(isolation: string, { seconds, restarts }: Settings): Promise<Sample[]> {
  const words = [pathOf('../../bin/shoal.js'), 'run', pathOf('job.ts'), '--isolation', isolation, '--quiet'];
  if (restarts && isolation !== 'inline') words.push('--restarts', '1');
  const child = spawn(process.execPath, [...words, '--', `${seconds}`, isolation], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const samples: Sample[] = [];
  let log = '';
  let fault: string | undefined;
  const stop = (cause: string): void => {
    fault ??= cause;
    child.kill('SIGKILL');
  };
  const watchdog = setTimeout(stop, HANG_MS, `no cycle ended for ${HANG_MS / 1000} s`);
  process.on('exit', () => child.kill('SIGKILL'));
  createInterface({ input: child.stderr }).on('line', (line) => {
    if (!line.startsWith('{"phase"')) {
      log = `${log}${line}\n`.slice(-4000);
      // Node's own warning covers the short-lived evaluators too.
      if (line.includes('MaxListenersExceededWarning')) stop('an emitter has too many listeners');
      return;
    }
    const sample: Sample = JSON.parse(line);
    samples.push(sample);
    watchdog.refresh();
    for (const [subject, { resident }] of Object.entries(sample.censuses)) {
      if (resident > MAX_RESIDENT_BYTES) stop(`${subject} has ${Math.round(resident / 2 ** 20)} MiB resident`);
    }
  });
  const [code, signal] = await once(child, 'close');
  clearTimeout(watchdog);
  if (code === 0 && !fault) return samples;
  throw new Error(`after ${samples.length} cycles, ${fault ?? `the job ended with ${signal ?? code}`}\n${log}`);
}

async function soak(isolation: string, settings: Settings): Promise<void> {
  try {
    const samples = await collectSamples(isolation, settings);
    const growths = judge(samples);
    const leaks = growths.filter((growth) => growth.leaks);
    if (leaks.length > 0) process.exitCode = 1;
    console.log(`${isolation}: ${leaks.length > 0 ? 'grew' : 'level'} over ${samples.length} cycles`);
    for (const growth of settings.verbose ? growths : leaks) {
      console.log(`  ${growth.leaks ? 'LEAK ' : ''}${describeGrowth(growth)}`);
    }
  } catch (error) {
    process.exitCode = 1;
    console.log(`${isolation}: failed ${(error as Error).message}`);
  }
}

const program = new Command('soak')
  .argument('<seconds>', 'how long to run; the isolations run side by side', toSeconds)
  .addOption(new Option('--isolation <names...>', 'run only these').choices(ISOLATIONS).default(ISOLATIONS))
  .option('--restarts', 'use a restartable driver, which keeps a journal (not under inline)', false)
  .option('--verbose', 'print every measure, and not only those that grew', false)
  .parse();
const [seconds] = program.processedArgs as [number];
const { isolation, ...flags } = program.opts<{ isolation: string[]; restarts: boolean; verbose: boolean }>();

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
await Promise.all(isolation.map((each) => soak(each, { seconds, ...flags })));
