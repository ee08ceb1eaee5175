import { defineMapReduce, defineTasks } from 'shoal';

if (process.env.AT_TOP_LEVEL === 'exit') process.exit(3);
if (process.env.AT_TOP_LEVEL === 'throw later') {
  await new Promise(() => {
    setImmediate(() => {
      throw new Error('no database');
    });
  });
}

export const tasks = defineTasks(import.meta.url, { nothing: () => {} });
export const steps = defineMapReduce(import.meta.url, {
  load: (part: number) => part,
  map: (part: number) => part,
  reduce: 'sum',
});
