// Rounds of k-means in one thread. Argument: the plan. It runs without a TypeScript loader and imports no pool, since
// with those in the thread the very same loops were measured to run slower.
import mapPartition, { PARTITIONS, WORKLOADS } from '../workload/shards.js';

const { firstWarmUpMs, samples } = JSON.parse(process.argv[2]).method;
const { query: queryOf, reduce } = WORKLOADS.kMeans;
const query = queryOf(0);

function timeRound() {
  const start = performance.now();
  Array.from({ length: PARTITIONS }, (_, partition) => mapPartition({ name: 'kMeans', partition, query })).reduce(
    reduce,
  );
  return (performance.now() - start) * 1000;
}

for (let spent = 0; spent < firstWarmUpMs * 1000; ) spent += timeRound();
console.log(JSON.stringify([Array.from({ length: samples }, timeRound)]));
