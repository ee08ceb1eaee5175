import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import type { Bench } from '../harness/bench.ts';
import { ROOT, shoalRun, typescript } from '../harness/commands.ts';
import { median } from '../harness/statistics.ts';
import type { Suite } from '../harness/suite.ts';
import { timeFigure } from '../report/figures.ts';
import type { LoadResult } from '../workload/cluster-load.ts';

const WORKERS = 1000;
const JOB = 'examples/two-groups.ts';
const SHOAL = [process.execPath, 'bin/shoal.js'];

type Serve = (words: string[], ready: RegExp) => Promise<RegExpMatchArray>;
interface Site {
  master: string;
  tokenFile: string;
  folder: string;
  serve: Serve;
}

/** Runs `use` beside a fresh master. `serve` starts another command that lasts as long. */
async function withMaster<T>(use: (site: Site) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'shoal-bench-'));
  const children: ChildProcess[] = [];
  const serve: Serve = (words, ready) =>
    new Promise((resolve, reject) => {
      const env = { ...process.env, SHOAL_TOKEN: '' };
      const child = spawn(SHOAL[0], [SHOAL[1], ...words], { cwd: ROOT, env, stdio: ['ignore', 'ignore', 'pipe'] });
      children.unshift(child);
      child.on('close', () => reject(new Error(`shoal ${words[0]} has ended`)));
      createInterface({ input: child.stderr }).on('line', (line) => {
        const match = line.match(ready);
        if (match) resolve(match);
      });
    });
  try {
    const [, master] = await serve(['master', '--listen', '127.0.0.1:0', '--state', folder], /leads at (\S+)/);
    return await use({ master, tokenFile: join(folder, 'token'), folder, serve });
  } finally {
    for (const child of children) if (child.kill()) await once(child, 'close');
    rmSync(folder, { recursive: true, force: true });
  }
}

async function timeBothWays(
  bench: Bench,
  { master, tokenFile, folder, serve }: Site,
): Promise<Record<string, number[]>> {
  const reach = ['--master', master, '--token-file', tokenFile];
  await serve(['worker', ...reach, '--cpus', '4', '--dir', join(folder, 'worker')], /registered/);
  const commands = { run: shoalRun(JOB, 'process'), submit: [...SHOAL, 'submit', JOB, '--wait', ...reach] };
  const samples: Record<string, number[]> = { run: [], submit: [] };
  for (let pass = 0; pass <= bench.method.samples * bench.options.runs; pass++) {
    for (const [name, command] of Object.entries(commands)) {
      const launch = await bench.launch(`shoal ${name}`, command);
      if (!launch) continue;
      if (!isDeepStrictEqual(launch.value, Array(4).fill('Hello')))
        bench.fail(`${name} gave a wrong result`, launch.value);
      else if (pass > 0) samples[name].push(launch.micros);
    }
  }
  return samples;
}

export const cluster: Suite = {
  name: 'cluster',
  title: 'A shared cluster',
  async run(bench) {
    const seconds = bench.method.samples;
    const launch = await withMaster(({ master, tokenFile }) =>
      bench.launch<LoadResult>(
        `${WORKERS} simulated workers`,
        typescript('bench/workload/cluster-load.ts', master, tokenFile, String(WORKERS), String(seconds)),
      ),
    );
    const { run, submit } = await withMaster((site) => timeBothWays(bench, site));
    const load = launch?.value;
    const rate = median(load?.grantsPerSecond ?? []);
    const served = Math.min(load?.workersAtEnd ?? Number.NaN, load?.workersUsed ?? Number.NaN);
    const whole = (value = Number.NaN): string => Math.round(value).toLocaleString('en');
    return {
      method:
        `One real \`shoal master\`, with its state on disk, serves ${whole(WORKERS)} simulated workers and 10 simulated ` +
        'jobs, which share one process on the same machine. Each has its own TLS link and speaks the real protocol, but ' +
        'starts no process: an evaluator ends as soon as it is granted. The jobs keep 4,000 requests of one evaluator ' +
        'open. A grant counts once it has been requested, scheduled, synced to disk, started, reported as ended and ' +
        `told to its job. The rate is the median of ${seconds} seconds, after 2 to warm up.\n\n` +
        `Then \`shoal submit ${JOB} --wait\` takes turns with \`shoal run\`, from command to exit, on a real master ` +
        'and one real worker that has run the job once.',
      tables: [
        {
          head: ['Simulated workers', 'All have joined in, ms', 'Grants a second', "Master's memory, MB"],
          rows: [[whole(served), whole(load?.joinMs), whole(rate), whole(load?.masterMegabytes)]],
        },
        {
          head: ['Command', 'ms'],
          rows: [
            ['shoal run', timeFigure(run, 'ms')],
            ['shoal submit --wait', timeFigure(submit, 'ms')],
          ],
        },
      ],
      checks: [
        { target: 'P12', what: 'simulated workers served', value: served, unit: '', goal: { atLeast: WORKERS } },
        { target: 'P12', what: 'grants a second', value: rate, unit: '', goal: { atLeast: 5000 } },
        { target: 'P12', what: "submit's time over run's", value: median(submit) / median(run), goal: { atMost: 1.5 } },
      ],
    };
  },
};
