import { spawnSync } from 'node:child_process';
import { measureCodec } from '../codec.ts';
import { buildCodecPackage, measureBundles } from '../codecs/bundles.ts';
import { CONTENDER_NAMES } from '../codecs/contenders.ts';
import { fileCells } from '../codecs/files.ts';
import {
  HUGE_SAMPLES,
  type Race,
  raceInChromium,
  raceInNode,
  SAMPLE_MS,
  SAMPLES,
  type Timing,
  WARM_UP_MS,
} from '../codecs/race.ts';
import { largestCell, smallestCell, targetCells } from '../codecs/values.ts';
import type { Bench } from '../harness/bench.ts';
import { geometricMean, median } from '../harness/statistics.ts';
import type { Check, Section, Suite, Table } from '../harness/suite.ts';
import { figure, ratioFigure, timeFigure } from '../report/figures.ts';

type Part = Required<Pick<Section, 'tables' | 'checks'>>;

const roundTrip = ({ encode, decode }: Timing): number => median(encode) + median(decode);

const RATIOS = [
  {
    what: '`encode` vs msgpackr',
    atLeast: 0.7,
    of: ({ timings }: Race): number => median(timings.msgpackr.encode) / median(timings.Messages.encode),
  },
  {
    what: '`decode` vs msgpackr',
    atLeast: 1.25,
    of: ({ timings }: Race): number => median(timings.msgpackr.decode) / median(timings.Messages.decode),
  },
  {
    what: 'frames vs its records, round trip',
    atLeast: 2,
    of: ({ timings }: Race): number => roundTrip(timings['msgpackr records']) / roundTrip(timings.Frames),
  },
];

function sizeFigure(bytes: number): string {
  if (bytes < 1000) return figure(bytes, ' B', 2);
  return bytes < 1e6 ? figure(bytes / 1e3, ' kB') : figure(bytes / 1e6, ' MB');
}

function raceTables(where: string, races: Race[]): Table[] {
  const table = (what: string, show: (timing: Timing) => string): Table => ({
    head: [`${where}, ${what}`, ...CONTENDER_NAMES],
    rows: races.map(({ cell, timings }) => [cell, ...CONTENDER_NAMES.map((name) => show(timings[name]))]),
  });
  return [
    {
      head: [`${where}, times as fast`, 'As a message', ...RATIOS.map(({ what }) => what)],
      rows: races.map((race) => [
        race.cell,
        sizeFigure(race.timings.Messages.bytes),
        ...RATIOS.map(({ of }) => ratioFigure(of(race))),
      ]),
    },
    table('µs to encode', ({ encode }) => timeFigure(encode)),
    table('µs to decode', ({ decode }) => timeFigure(decode)),
  ];
}

async function inNode(bench: Bench): Promise<Part> {
  const targets = targetCells();
  const others = bench.options.quick ? [] : [smallestCell(), ...fileCells(), largestCell()];
  const races = await raceInNode([...targets, ...others]);
  const withoutAddon = CONTENDER_NAMES.filter((name) => races[0].timings[name].isNative === false);
  if (withoutAddon.length > 0)
    bench.fail(`No native addon loaded for ${withoutAddon.join(', ')}`, 'run `npm run setup`');
  const checks = RATIOS.map(
    ({ what, atLeast, of }): Check => ({
      target: 'C1',
      what: `${what}, geometric mean`,
      value: geometricMean(races.slice(0, targets.length).map(of)),
      goal: { atLeast },
    }),
  );
  const sizes = {
    head: ['Encoded size', ...CONTENDER_NAMES],
    rows: races.map(({ cell, timings }) => [cell, ...CONTENDER_NAMES.map((name) => sizeFigure(timings[name].bytes))]),
  };
  return { checks, tables: [...raceTables('Node', races), sizes] };
}

async function inBrowser(bench: Bench): Promise<Table[]> {
  buildCodecPackage();
  const bundles = {
    head: ['Browser bundle', 'Imports', 'Minified and gzipped'],
    rows: measureBundles().map(({ from, names, bytes }) => [from, `\`${names}\``, sizeFigure(bytes)]),
  };
  if (bench.options.quick) return [bundles];
  const path =
    process.env.CHROMIUM ?? spawnSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).stdout.trim();
  if (!path) {
    bench.notes.add('Chromium is missing. Install it with `scripts/testbeds/install chromium`, or set `CHROMIUM`.');
    return [bundles];
  }
  const { version, races } = await raceInChromium(targetCells(), path);
  return [...raceTables(`Chromium ${version.split('.')[0]}`, races), bundles];
}

function besideV8(): Part {
  const timings = measureCodec().map((timing) => ({ ...timing, ratio: median(timing.v8) / median(timing.shoal) }));
  const check = (family: string): Check => ({
    target: 'P6',
    what: `${family} vs v8, geometric mean`,
    value: geometricMean(timings.filter((timing) => timing.family === family).map(({ ratio }) => ratio)),
    goal: { atLeast: 2 },
  });
  const rows = timings.map(({ name, shoal, v8, ratio }) => [
    name,
    timeFigure(shoal),
    timeFigure(v8),
    ratioFigure(ratio),
  ]);
  return {
    tables: [{ head: ['µs a round trip', 'Frames', 'v8', 'Times as fast'], rows }],
    checks: [...new Set(timings.map(({ family }) => family))].map(check),
  };
}

export const codec: Suite = {
  name: 'codec',
  title: 'Codec',
  async run(bench: Bench): Promise<Section> {
    const v8 = besideV8();
    const node = await inNode(bench);
    const browser = await inBrowser(bench);
    return {
      method:
        'Messages and frames beside other codecs, each with its defaults and, in Node, its native addon. JSON stops at a ' +
        'string. Each codec has a process or a page of its own, and its results are checked. All meet every value first. Then, for each value, they take turns: ' +
        `${WARM_UP_MS} ms to warm up, then the median of ${SAMPLES} samples of ${SAMPLE_MS} ms, or of ${HUGE_SAMPLES} calls ` +
        'for the largest value. C1 is over the first four values. Each small event and each reading is a message of its own.\n\n' +
        'The last table has frames beside `v8.serialize` and `v8.deserialize`, where both pay for the one copy that a transport makes.',
      tables: [...node.tables, ...browser, ...v8.tables],
      checks: [...node.checks, ...v8.checks],
    };
  },
};
