// The method, which is the same in Node and in a browser.
import { fork } from 'node:child_process';
import { join } from 'node:path';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { ROOT } from '../harness/commands.ts';
import { BROWSER_BUILD } from './bundles.ts';
import { CONTENDER_NAMES, type ContenderName } from './contenders.ts';
import type { Prepared, Request, Sampled } from './side.ts';
import type { Cell } from './values.ts';

export interface Timing extends Prepared {
  /** Microseconds a message, one for each sample. */
  encode: number[];
  decode: number[];
}

export interface Race {
  cell: string;
  timings: Record<ContenderName, Timing>;
}

export const WARM_UP_MS = 100;
export const SAMPLE_MS = 20;
export const SAMPLES = 5;
export const HUGE_SAMPLES = 3;

type Ask = (request: Request) => Promise<unknown>;

async function warmUp({ texts, isHuge }: Cell, sides: Ask[]): Promise<Prepared[]> {
  const prepared = await Promise.all(sides.map((ask, i) => ask({ codec: CONTENDER_NAMES[i], texts })));
  if (!isHuge) for (const ask of sides) await ask({ sampleMs: WARM_UP_MS });
  return prepared as Prepared[];
}

/** The codecs take turns, so that a change in the machine's load reaches them all. */
async function race(cell: Cell, sides: Ask[]): Promise<Race> {
  const { name, isHuge } = cell;
  const timings = (await warmUp(cell, sides)).map((prepared): Timing => ({ ...prepared, encode: [], decode: [] }));
  for (let round = 0; round < (isHuge ? HUGE_SAMPLES : SAMPLES); round++) {
    for (const [i, ask] of sides.entries()) {
      const [encode, decode] = (await ask({ sampleMs: SAMPLE_MS })) as Sampled;
      timings[i].encode.push(encode);
      timings[i].decode.push(decode);
    }
  }
  const entries = CONTENDER_NAMES.map((codec, i) => [codec, timings[i]]);
  return { cell: name, timings: Object.fromEntries(entries) };
}

async function raceAll(cells: Cell[], sides: Ask[]): Promise<Race[]> {
  // A new kind of value undoes optimized code, and msgpackr's packer then runs four times slower for a while.
  for (const cell of cells) if (!cell.isHuge) await warmUp(cell, sides);
  const races: Race[] = [];
  for (const cell of cells) races.push(await race(cell, sides));
  return races;
}

export async function raceInNode(cells: Cell[]): Promise<Race[]> {
  const children = CONTENDER_NAMES.map(() =>
    fork(join(ROOT, 'bench/codecs/side-process.ts'), { serialization: 'advanced' }),
  );
  const sides = children.map((child, i): Ask => {
    const exit = new Promise((_, reject) =>
      child.once('exit', () => reject(new Error(`${CONTENDER_NAMES[i]} failed`))),
    );
    return (request) => {
      child.send(request);
      return Promise.race([exit, new Promise((resolve) => child.once('message', resolve))]);
    };
  });
  try {
    return await raceAll(cells, sides);
  } finally {
    for (const child of children) child.kill();
  }
}

export async function raceInChromium(
  cells: Cell[],
  executablePath: string,
): Promise<{ version: string; races: Race[] }> {
  const { outputFiles } = await build({
    entryPoints: [join(ROOT, 'bench/codecs/side.ts')],
    alias: { 'shoal/codec': BROWSER_BUILD },
    bundle: true,
    globalName: 'side',
    write: false,
    logLevel: 'error',
  });
  const browser = await chromium.launch({ executablePath });
  try {
    const sides = CONTENDER_NAMES.map(async (): Promise<Ask> => {
      const page = await browser.newPage();
      await page.addScriptTag({ content: outputFiles[0].text });
      return (request) => page.evaluate(`side.answer(${JSON.stringify(request)})`);
    });
    return { version: browser.version(), races: await raceAll(cells, await Promise.all(sides)) };
  } finally {
    await browser.close();
  }
}
