// What the data-sets suite computes. Plain JavaScript, so that Shoal, piscina and one process run the very same code.
export const PARTITIONS = 2;
const WIDTH = 16;
const CENTRES = 16;
const BLOCK = 100 * WIDTH;
const HITS = 10;

function vectors(count, seed) {
  let state = seed + 1;
  return new Float64Array(count * WIDTH).map(() => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  });
}

function dot(data, row, query) {
  let sum = 0;
  for (let axis = 0; axis < WIDTH; axis++) sum += data[row * WIDTH + axis] * query[axis];
  return sum;
}

function nearest(points, start, centres) {
  let best = 0;
  let least = Number.POSITIVE_INFINITY;
  for (let centre = 0; centre < CENTRES; centre++) {
    let distance = 0;
    for (let axis = 0; axis < WIDTH; axis++) {
      const gap = points[start + axis] - centres[centre * WIDTH + axis];
      distance += gap * gap;
    }
    if (distance >= least) continue;
    least = distance;
    best = centre;
  }
  return best;
}

/** Short calls are compiled alike in every runner. One long loop is compiled while it runs, with varying success. */
function addBlock(sums, points, first, centres) {
  for (let start = first; start < first + BLOCK; start += WIDTH) {
    const at = nearest(points, start, centres) * (WIDTH + 1);
    for (let axis = 0; axis < WIDTH; axis++) sums[at + axis] += points[start + axis];
    sums[at + WIDTH]++;
  }
}

const best = (hits) => hits.sort((a, b) => b.score - a.score).slice(0, HITS);

export const WORKLOADS = {
  kMeans: {
    query: (seed) => vectors(CENTRES, 1000 + seed),
    load: (partition) => vectors(100_000, partition),
    map(points, centres) {
      const sums = new Float64Array(CENTRES * (WIDTH + 1));
      for (let start = 0; start < points.length; start += BLOCK) addBlock(sums, points, start, centres);
      return sums;
    },
    reduce: (left, right) => left.map((sum, at) => sum + right[at]),
  },
  sum: {
    query: (seed) => vectors(1, 1000 + seed),
    load: (partition) => vectors(1, partition),
    map: (data, query) => dot(data, 0, query),
    reduce: (left, right) => left + right,
  },
  topTen: {
    query: (seed) => vectors(1, 1000 + seed),
    load: (partition) => ({ partition, rows: vectors(HITS, partition) }),
    map: ({ partition, rows }, query) =>
      best(Array.from({ length: HITS }, (_, row) => ({ id: partition * HITS + row, score: dot(rows, row, query) }))),
    reduce: (left, right) => best([...left, ...right]),
  },
};

const loaded = Object.fromEntries(Object.keys(WORKLOADS).map((name) => [name, []]));

/** One partition's result. It is also piscina's task: any thread may get any partition, so each keeps those it meets. */
export default function mapPartition({ name, partition, query }) {
  loaded[name][partition] ??= WORKLOADS[name].load(partition);
  return WORKLOADS[name].map(loaded[name][partition], query);
}
