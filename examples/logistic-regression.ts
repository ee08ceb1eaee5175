// Logistic regression over a CSV file of numbers, by Newton's method. The label column holds 0 or 1.
//   shoal run examples/logistic-regression.ts -- patients.csv recovered
import { defineJob, defineMapReduce, type FileSplit, splitFile } from 'shoal';
import { columnsOf, readRows } from './numeric-csv.ts';

const MOST_ROUNDS = 100;
/** A slight pull towards zero keeps the weights finite when the classes can be separated. */
const RIDGE = 1e-4;

const regression = defineMapReduce(import.meta.url, {
  async load({ split, label, features }: { split: FileSplit; label: string; features: string[] }) {
    return (await readRows(split, [label, ...features])).map(([y, ...values]) => {
      if (y !== 0 && y !== 1) throw new Error(`${split.path}: column "${label}" must hold 0 or 1, got ${y}`);
      return { x: [1, ...values], y };
    });
  },
  /** Each row of the result is a row of the loss's Hessian, and then that weight's gradient. */
  map(examples, weights: number[]) {
    const n = weights.length;
    const system = new Float64Array(n * (n + 1));
    for (const { x, y } of examples) {
      const p = 1 / (1 + Math.exp(-x.reduce((sum, value, i) => sum + value * weights[i], 0)));
      for (let i = 0; i < n; i++) {
        for (let j = 0; j < n; j++) system[i * (n + 1) + j] += p * (1 - p) * x[i] * x[j];
        system[i * (n + 1) + n] += (p - y) * x[i];
      }
    }
    return system;
  },
  reduce: 'sum',
});

export default defineJob(async (driver) => {
  const [path, label = 'label'] = driver.args;
  if (!path) throw new Error('usage: shoal run logistic-regression.ts -- FILE [LABEL_COLUMN]');
  const splits = await splitFile(path, { count: 8, format: 'csv' });
  const features = columnsOf(splits[0].spec).filter((column) => column !== label);
  const partitions = splits.map(({ spec: split, size }) => ({ spec: { split, label, features }, size }));
  const data = await driver.load(regression, partitions, { count: 2 });
  const [intercept, ...weights] = await data.iterate({
    initial: new Array(features.length + 1).fill(0),
    update(before, system, round) {
      const step = newtonStep(before, system);
      const done = step.every((change) => Math.abs(change) < 1e-9);
      if (!done && round + 1 === MOST_ROUNDS) throw new Error(`the weights did not settle in ${MOST_ROUNDS} rounds`);
      return { state: before.map((weight, i) => weight - step[i]), done };
    },
  });
  return { intercept, weights: Object.fromEntries(features.map((name, i) => [name, weights[i]])) };
});

/** Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting. */
function newtonStep(weights: number[], system: Float64Array): number[] {
  const n = weights.length;
  const rows = weights.map((_, i) => system.subarray(i * (n + 1), (i + 1) * (n + 1)));
  for (const [i, row] of rows.entries()) {
    row[i] += RIDGE;
    row[n] += RIDGE * weights[i];
  }
  for (const [i, pivot] of rows.entries()) {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = row[i] / pivot[i];
      for (let j = i; j <= n; j++) row[j] -= factor * pivot[j];
    }
  }
  return rows.map((row, i) => row[n] / row[i]);
}
