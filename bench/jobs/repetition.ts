// The time of many rounds in one group, and of many groups at once. Arguments: a `Repetitions` as JSON.
import { strictEqual } from 'node:assert';
import { allReduce, type Driver, defineJob, defineTasks, type Evaluator } from 'shoal';

export interface Repetitions {
  /** Each shape is timed once a pass, after one pass of warm-up. */
  shapes: { groups: number; rounds: number }[];
  passes: number;
}

const MEMBERS = 4;
const operators = { sum: allReduce<number>('sum') };

export const tasks = defineTasks(import.meta.url, {
  async member(task, { names, rounds }: { names: string[]; rounds: number }) {
    for (const name of names) {
      const { ops } = await task.group(operators, name);
      for (let round = 0; round < rounds; round++) strictEqual(await ops.sum(round), round * MEMBERS);
    }
  },
});

/** Microseconds from declaring the groups to removing them. */
async function timeShape(driver: Driver, evaluators: Evaluator[], count: number, rounds: number): Promise<number> {
  const start = performance.now();
  const names = Array.from({ length: count }, (_, index) => `group-${index}`);
  const groups = names.map((name) => driver.groups.declare(name, { size: MEMBERS, operators }));
  const input = { names, rounds };
  await Promise.all(
    evaluators.map((evaluator, rank) => evaluator.submit(tasks.member, { id: `member-${rank}`, groups, input }).result),
  );
  for (const group of groups) group.remove();
  return (performance.now() - start) * 1000;
}

export default defineJob(async (driver) => {
  const { shapes, passes }: Repetitions = JSON.parse(driver.args[0]);
  const evaluators = await driver.allocate({ count: MEMBERS });
  const samples = shapes.map((): number[] => []);
  for (let pass = 0; pass <= passes; pass++) {
    for (const [index, { groups, rounds }] of shapes.entries()) {
      const micros = await timeShape(driver, evaluators, groups, rounds);
      if (pass > 0) samples[index].push(micros);
    }
  }
  return samples;
});
