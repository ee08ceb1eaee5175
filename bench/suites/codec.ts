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
import { type Cell, largestCell, smallestCell, targetCells } from '../codecs/values.ts';
import type { Bench } from '../harness/bench.ts';
import { geometricMean, median } from '../harness/statistics.ts';
import type { Check, Section, Suite, Table } from '../harness/suite.ts';
import { figure, ratioFigure, timeFigure } from '../report/figures.ts';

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

function raceTables(races: Race[]): Table[] {
  const table = (what: string, show: (timing: Timing) => string): Table => ({
    head: [what, ...CONTENDER_NAMES],
    rows: races.map(({ cell, timings }) => [cell, ...CONTENDER_NAMES.map((name) => show(timings[name]))]),
  });
  return [
    {
      head: ['Times as fast', 'As a message', ...RATIOS.map(({ what }) => what)],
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

async function inNode(bench: Bench, cells: Cell[]): Promise<{ races: Race[]; tables: Table[] }> {
  const races = await raceInNode(cells);
  const withoutAddon = CONTENDER_NAMES.filter((name) => races[0].timings[name].isNative === false);
  if (withoutAddon.length > 0)
    bench.fail(`No native addon loaded for ${withoutAddon.join(', ')}`, 'run `npm run setup`');
  const sizes = {
    head: ['Encoded size', ...CONTENDER_NAMES],
    rows: races.map(({ cell, timings }) => [cell, ...CONTENDER_NAMES.map((name) => sizeFigure(timings[name].bytes))]),
  };
  return { races, tables: [...raceTables(races), sizes] };
}

const targets: Suite = {
  name: 'codec',
  title: 'Codec',
  async run(bench: Bench): Promise<Section> {
    const { races, tables } = await inNode(bench, targetCells());
    const checks = RATIOS.map(
      ({ what, atLeast, of }): Check => ({
        target: 'C1',
        what: `${what}, geometric mean`,
        value: geometricMean(races.map(of)),
        goal: { atLeast },
      }),
    );
    const method =
      'Messages and frames beside other codecs, each with its defaults and its native addon. JSON stops at a string. ' +
      'Each codec has a process of its own, and its results are checked. All meet every value first. Then, for each ' +
      `value, they take turns: ${WARM_UP_MS} ms to warm up, and the median of ${SAMPLES} samples of ${SAMPLE_MS} ms. ` +
      'Each small event is a message of its own.';
    return { method, tables, checks };
  },
};

const files: Suite = {
  name: 'codec-files',
  title: 'Codec on JSON files',
  async run(bench: Bench): Promise<Section> {
    const { tables } = await inNode(bench, [smallestCell(), ...fileCells()]);
    return { method: 'The method of [Codec](#codec), on tiny messages and on files from installed packages.', tables };
  },
};

const large: Suite = {
  name: 'codec-large',
  title: 'Codec on a large value',
  async run(bench: Bench): Promise<Section> {
    const { tables } = await inNode(bench, [largestCell()]);
    return {
      method: `The codecs of [Codec](#codec): one call that is checked, then the median of ${HUGE_SAMPLES}.`,
      tables,
    };
  },
};

const browser: Suite = {
  name: 'codec-browser',
  title: 'Codec in a browser',
  async run(bench: Bench): Promise<Section> {
    buildCodecPackage();
    const bundles = {
      head: ['Bundle', 'Imports', 'Minified and gzipped'],
      rows: measureBundles().map(({ from, names, bytes }) => [from, `\`${names}\``, sizeFigure(bytes)]),
    };
    const path =
      process.env.CHROMIUM ?? spawnSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).stdout.trim();
    if (!path) {
      bench.notes.add('Chromium is missing. Install it with `scripts/testbeds/install chromium`, or set `CHROMIUM`.');
      return { method: 'Bundles are made by esbuild.', tables: [bundles] };
    }
    const { version, races } = await raceInChromium(targetCells(), path);
    return {
      method: `The method of [Codec](#codec) in Chromium ${version}, with a page for each codec. Bundles are made by esbuild.`,
      tables: [...raceTables(races), bundles],
    };
  },
};

const besideV8: Suite = {
  name: 'codec-v8',
  title: 'Frames beside v8',
  async run(): Promise<Section> {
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
      method:
        '`encodeFrame` and `decodeFrame` beside `v8.serialize` and `v8.deserialize`, in alternating samples. ' +
        'Both pay for the one copy that a transport makes.',
      tables: [{ head: ['µs a round trip', 'Shoal', 'v8', 'Times as fast'], rows }],
      checks: [...new Set(timings.map(({ family }) => family))].map(check),
    };
  },
};

export const codecSuites: Suite[] = [targets, files, large, browser, besideV8];
