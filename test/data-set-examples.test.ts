/** @module-tag long */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shoal, startShoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';

function randomNumbers(): () => number {
  let state = 6;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

function fileOf(name: string, lines: string[]): string {
  return join(testFolder({ [name]: lines.join('\r\n') }), name);
}

async function resultOf(...args: string[]) {
  const { code, stdout, stderr } = await shoal('run', ...args);
  expect(code, stderr).toBe(0);
  return { result: JSON.parse(stdout), stderr };
}

test('k-means finds a fixed point, with the same bits when an evaluator and then the driver are killed', async () => {
  const random = randomNumbers();
  const points = Array.from({ length: 2000 }, () => [random() * 10, random() * 7]);
  const path = fileOf('points.csv', ['\uFEFFx;y', ...points.map((point) => point.join(';'))]);
  const [calm, shaken] = await Promise.all([
    resultOf('examples/k-means.ts', '--isolation', 'thread', '--', path, '4'),
    resultOf('test/jobs/k-means-under-fire.ts', '--', path, '4'),
  ]);

  const centres: number[][] = calm.result;
  expect(centres).toHaveLength(4);
  const distances = ([x, y]: number[]) => centres.map((centre) => Math.hypot(centre[0] - x, centre[1] - y));
  for (const [index, centre] of centres.entries()) {
    const members = points.filter((point) => distances(point)[index] === Math.min(...distances(point)));
    const mean = [0, 1].map((axis) => members.reduce((sum, point) => sum + point[axis], 0) / members.length);
    expect(centre).toEqual(mean.map((value) => expect.closeTo(value, 9)));
  }

  expect(shaken.result).toEqual({ centres, attempt: 1, recovered: [[], []] });
  expect(shaken.stderr).toMatch(/a data set is recovering.*resuming "centres" at round 2/s);
  const rounds = [...shaken.stderr.matchAll(/update of round (\d+)/g)].map(([, round]) => Number(round));
  expect(rounds.slice(0, 5)).toEqual([0, 1, 2, 2, 3]);
});

test('logistic regression gives the log odds of a table', async () => {
  const cell = (row: string, count: number) => new Array(count).fill(row);
  const path = fileOf('trial.csv', [
    'dose,cured',
    ...[...cell('0,0', 300), ...cell('0,1', 100), ...cell('2,0', 80), ...cell('2,1', 320)],
  ]);
  const { result } = await resultOf('examples/logistic-regression.ts', '--isolation', 'thread', '--', path, 'cured');
  expect(result).toEqual({
    intercept: expect.closeTo(Math.log(1 / 3), 4),
    weights: { dose: expect.closeTo(Math.log(12) / 2, 4) },
  });
});

test('a cell that is no number fails the job, and is named', async () => {
  const path = fileOf('trial.csv', ['dose,label', '1,0', 'high,1']);
  const { code, stderr } = await shoal('run', 'examples/logistic-regression.ts', '--isolation', 'inline', '--', path);
  expect(code).toBe(1);
  expect(stderr).toContain('column "dose" must hold numbers, got "high"');
});

test('the search service ranks lines from all shards', async () => {
  const filler = Array.from({ length: 100 }, (_, at) => `line ${at}`);
  const path = fileOf('notes.txt', ['A red door', ...filler, 'The fox, in Zürich', ...filler, 'The red fox']);
  const server = startShoal(['run', 'examples/search.ts', '--isolation', 'thread', '--', path, '0']);
  const [origin] = await server.says(/http:\/\/127\.0\.0\.1:\d+(?=\n)/);
  const ask = async (query: string) => (await fetch(`${origin}/?${query}`)).json();

  expect(await Promise.all(['q=Red+fox', 'q=z%C3%BCrich', 'q=line+7&k=1', 'q=absent'].map(ask))).toEqual([
    [
      { line: 'The red fox', score: 2 },
      { line: 'A red door', score: 1 },
      { line: 'The fox, in Zürich', score: 1 },
    ],
    [{ line: 'The fox, in Zürich', score: 1 }],
    [{ line: 'line 7', score: 2 }],
    [],
  ]);
  expect((await fetch(`${origin}/?q=fox&k=many`)).status).toBe(400);
  server.child.kill('SIGINT');
  expect((await server.outcome).code).toBe(130);
});
