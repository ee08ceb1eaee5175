import { defineMapReduce, defineTasks } from 'shoal';

export const tasks = defineTasks(import.meta.url, { one: () => 1 });

export const doubling = defineMapReduce(import.meta.url, { load: (n: number) => n, map: (n) => 2 * n, reduce: 'sum' });

export const tripling = defineMapReduce(import.meta.url, { load: (n: number) => n, map: (n) => 3 * n, reduce: 'sum' });
