// K-means over a CSV file of numbers. Kill an evaluator, or the driver, and the result has the same bits.
//   shoal run examples/k-means.ts -- points.csv 3
import { defineJob, defineMapReduce, type FileSplit, splitFile } from 'shoal';
import { columnsOf, readRows } from './numeric-csv.ts';

type Point = number[];

const MOST_ROUNDS = 300;

const kMeans = defineMapReduce(import.meta.url, {
  load: (split: FileSplit) => readRows(split, columnsOf(split)),
  map: (points, centres: Point[]) => sumByNearest(points, centres),
  reduce: 'sum',
});

export default defineJob(
  async (driver) => {
    const [path, k = '3'] = driver.args;
    if (!path) throw new Error('usage: shoal run k-means.ts -- FILE [K]');
    const splits = await splitFile(path, { count: 8, format: 'csv' });
    const initial = await farApart(splits[0].spec, Number(k));
    const data = await driver.load(kMeans, splits, { count: 2 });
    return data.iterate({ initial, update: moveCentres, checkpoint: 'centres' });
  },
  { restarts: 3 },
);

/** For each centre, the sum of the points nearest to it and then their number. */
function sumByNearest(points: Point[], centres: Point[]): Float64Array {
  const width = centres[0].length;
  const sums = new Float64Array(centres.length * (width + 1));
  for (const point of points) {
    const at = nearest(point, centres).index * (width + 1);
    for (let axis = 0; axis < width; axis++) sums[at + axis] += point[axis];
    sums[at + width]++;
  }
  return sums;
}

function moveCentres(centres: Point[], sums: Float64Array, round: number): { state: Point[]; done: boolean } {
  const state = centres.map((centre, index) => {
    const at = index * (centre.length + 1);
    const count = sums[at + centre.length];
    return count === 0 ? centre : centre.map((_, axis) => sums[at + axis] / count);
  });
  const settled = state.every((centre, index) => squaredDistance(centre, centres[index]) === 0);
  return { state, done: settled || round + 1 === MOST_ROUNDS };
}

/** The first point of a split, and then each time the one farthest from those chosen. */
async function farApart(split: FileSplit, k: number): Promise<Point[]> {
  const points = await readRows(split, columnsOf(split));
  if (!Number.isInteger(k) || k < 1 || k > points.length) {
    throw new Error(`k must be a whole number from 1 to ${points.length}, the rows of the first split`);
  }
  const centres = [points[0]];
  const gap = (point: Point): number => nearest(point, centres).distance;
  while (centres.length < k) centres.push(points.reduce((best, point) => (gap(point) > gap(best) ? point : best)));
  return centres;
}

function nearest(point: Point, centres: Point[]): { index: number; distance: number } {
  let best = { index: 0, distance: Number.POSITIVE_INFINITY };
  for (let index = 0; index < centres.length; index++) {
    const distance = squaredDistance(point, centres[index]);
    if (distance < best.distance) best = { index, distance };
  }
  return best;
}

function squaredDistance(a: Point, b: Point): number {
  let sum = 0;
  for (let axis = 0; axis < a.length; axis++) sum += (a[axis] - b[axis]) ** 2;
  return sum;
}
