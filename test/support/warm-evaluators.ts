import { type Evaluator, type JobOptions, type StartedDriver, startDriver } from 'shoal';
import { afterAll, beforeAll } from 'vitest';
import { operatorsWith } from '../jobs/operator-set.ts';

export const ISOLATIONS = ['process', 'thread', 'inline'] as const;

/** Every isolation, with the default credit window and with none, and processes without shared memory too. */
export const SETTINGS = [
  ...ISOLATIONS.flatMap((isolation) => [
    { isolation, window: 'default', tuning: {} },
    { isolation, window: 'zero', tuning: { windowBytes: 0 } },
  ]),
  { isolation: 'process', window: 'default', tuning: { sharedMemory: false } },
] as const;

/** Evaluators that the tests of one `describe` share. Their tasks are m0, m1 and so on. */
export function warmEvaluators(count: number, options: JobOptions) {
  let groups = 0;
  const warm = {
    driver: undefined as unknown as StartedDriver,
    evaluators: [] as Evaluator[],
    log: [] as string[],

    declare(size: number, { topology, ...rest } = {}) {
      return warm.driver.groups.declare(`group${++groups}`, { size, operators: operatorsWith(topology), ...rest });
    },

    /** Each member's result, by rank. */
    start(task, size: number, input?: unknown, declaration = {}) {
      const groups = [warm.declare(size, declaration)];
      const submission = { groups, input: { input, topology: declaration.topology } };
      return warm.evaluators
        .slice(0, size)
        .map((evaluator, rank) => evaluator.submit(task, { id: `m${rank}`, ...submission }).result);
    },

    run: (task, size: number, input?: unknown, declaration = {}) =>
      Promise.all(warm.start(task, size, input, declaration)),
  };
  beforeAll(async () => {
    const keep = (line: string) => warm.log.push(line);
    warm.driver = await startDriver({ logger: { info: keep, warn: keep }, ...options });
    warm.evaluators = await warm.driver.allocate({ count });
  });
  afterAll(() => warm.driver.close());
  return warm;
}
