/** @module-tag long */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { runJob } from 'shoal';
import { describe, expect, onTestFinished, test } from 'vitest';
import matrixProduct, { entryOfA, entryOfB } from '../examples/matrix-product.ts';
import workQueue from '../examples/work-queue.ts';
import { Random } from './simulator/random.ts';
import { shoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';

async function example(name: string, ...args: string[]) {
  const { code, stdout, stderr } = await shoal('run', `examples/${name}.ts`, '--', ...args);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

const fileOf = (text: string) => join(testFolder({ 'input.txt': text }), 'input.txt');

test('word count finds the counts that the text was made from', async () => {
  const random = new Random(1);
  const counts = { herring: 700, constructor: 300, café: 41, sprat: 5 };
  const words = Object.entries({ ...counts, cod: 1 }).flatMap(([word, count]) => Array(count).fill(word));
  const text = random
    .shuffled(words)
    .map((word) => random.pick([word, word.toUpperCase()]) + random.pick([' ', ', ', '.\r\n']));
  expect(await example('word-count', fileOf(text.join('')), '4')).toEqual(counts);
});

test('the heat stencil matches one plate relaxed in one piece', async () => {
  const [height, width] = [6, 9];
  let plate = Array.from({ length: height }, () => Array(width).fill(0));
  let steps = 0;
  for (let settled = false; !settled; steps++) {
    const old = plate;
    const at = (y: number, x: number) => (y < 0 ? 100 : (old[y]?.[x] ?? 0));
    plate = old.map((row, y) => row.map((_, x) => (at(y - 1, x) + at(y + 1, x) + at(y, x - 1) + at(y, x + 1)) / 4));
    settled = plate.every((row, y) => row.every((cell, x) => Math.abs(cell - old[y][x]) < 0.01));
  }
  expect(await example('heat', '3')).toEqual({ steps, plate });
});

test('sample sort matches Array.sort, in shares of similar size', async () => {
  const random = new Random(2);
  const numbers = Array.from({ length: 20_000 }, () => random.between(-50, 999) ** 3 / 8);
  const shares = await example('sample-sort', fileOf(numbers.join('\n')));
  expect(shares.flat()).toEqual(numbers.toSorted((left, right) => left - right));
  for (const share of shares) expect(share.length).toBeGreaterThan(4000);
});

test('the load test reports what the server saw and did', async () => {
  let requests = 0;
  const server = createServer((_, response) => {
    response.statusCode = ++requests % 10 === 0 ? 503 : 200;
    setTimeout(() => response.end(), requests % 5 === 0 ? 50 : 0);
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const report = await example('load-test', '20', `http://127.0.0.1:${server.address().port}/`);
  expect(requests).toBe(60);
  expect(report).toMatchObject({ answers: 60, failures: 6 });
  // A fifth of the answers were held back, and a slow machine can only make them later.
  expect(report.p90Ms).toBeGreaterThan(45);
  expect(report.medianMs).toBeLessThanOrEqual(report.p90Ms);
});

describe.each(['process', 'thread'] as const)('under %s', (isolation) => {
  test('the product on a grid matches the one by definition', async () => {
    const indexes = [...Array(14).keys()];
    const entry = (i: number, j: number) => indexes.reduce((sum, k) => sum + entryOfA(i, k) * entryOfB(k, j), 0);
    expect(await runJob(matrixProduct, { isolation, args: ['7'] })).toEqual(
      indexes.map((i) => indexes.map((j) => entry(i, j))),
    );
  });

  test('the work queue finds the 9,592 primes below 100,000, with every slave', async () => {
    const { primes, rangesBySlave } = await runJob(workQueue, { isolation, args: ['100000'] });
    expect(primes).toBe(9592);
    expect(Object.keys(rangesBySlave)).toHaveLength(3);
    expect(Object.values(rangesBySlave).reduce((sum, count) => sum + count)).toBe(40);
  });
});
