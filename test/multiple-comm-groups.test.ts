import { defineJob, type Evaluator, runJob } from 'shoal';
import { expect, test } from 'vitest';
import { greeting, tasks } from './jobs/staging.ts';
import { expectGone } from './support/processes.ts';

const TASK_IDS = [
  ['MasterTask-1', 'SlaveTask-1-1', 'SlaveTask-1-2', 'SlaveTask-1-3'],
  ['MasterTask-2', 'SlaveTask-2-1'],
];

/** The driver only reacts to events: each stage is set off by the one before it. */
const multipleCommGroups = defineJob(async (driver) => {
  const groups = TASK_IDS.map((ids, index) =>
    driver.groups.declare(`Group${index + 1}`, { size: ids.length, operators: greeting, root: ids[0] }),
  );
  const events: string[] = [];
  const results = new Map<string, unknown>();
  const pids = new Map<string, number>();
  const submitted = [0, 0];
  const heldBack: Evaluator[] = [];
  let running = 0;

  const submitTo = (group: number, evaluator: Evaluator) => {
    const position = submitted[group]++;
    const id = TASK_IDS[group][position];
    const options = { id, groups: [groups[group]] };
    events.push(`submitted ${id}`);
    pids.set(id, evaluator.pid);
    if (position === 0) evaluator.submit(tasks.master, options);
    else evaluator.submit(tasks.slave, options);
  };

  driver.on('evaluatorAllocated', (evaluator) => {
    events.push('allocated');
    if (heldBack.length < 2) heldBack.push(evaluator);
    else submitTo(0, evaluator);
  });
  driver.on('taskRunning', (task) => {
    events.push(`running ${task.id}`);
    if (++running === 2) for (const evaluator of heldBack) submitTo(1, evaluator);
  });
  driver.on('taskCompleted', (task, result) => {
    events.push(`completed ${task.id}`);
    results.set(task.id, result);
    if (results.size <= 2) submitTo(0, task.evaluator);
    else task.evaluator.close();
  });

  driver.allocate({ count: 4, memoryMb: 128 });
  await driver.idle();
  return { events, results, pids };
});

test.each([
  ['shared memory', {}],
  ['WebSockets', { tuning: { sharedMemory: false } }],
])('two groups are staged onto four evaluators, and all four slaves hear their master over %s', async (_, options) => {
  const { events, results, pids } = await runJob(multipleCommGroups, options);

  expect(Object.fromEntries(results)).toStrictEqual({
    'MasterTask-1': undefined,
    'SlaveTask-1-1': 'Hello',
    'SlaveTask-1-2': 'Hello',
    'SlaveTask-1-3': 'Hello',
    'MasterTask-2': undefined,
    'SlaveTask-2-1': 'Hello',
  });

  const [group1, group2] = TASK_IDS;
  const each = (verb: string, ids: string[]) => ids.map((id) => `${verb} ${id}`);
  const expectBefore = (earlier: string[], later: string[]) => {
    const positions = (names: string[]) => names.map((name) => events.indexOf(name));
    expect(Math.max(...positions(earlier)), events.join('\n')).toBeLessThan(Math.min(...positions(later)));
  };
  const all = TASK_IDS.flat();
  const expected = [
    ...Array(4).fill('allocated'),
    ...['submitted', 'running', 'completed'].flatMap((verb) => each(verb, all)),
  ];
  expect(events.toSorted()).toEqual(expected.toSorted());
  expect(events.slice(0, 6)).toEqual([
    'allocated',
    'allocated',
    'allocated',
    'submitted MasterTask-1',
    'allocated',
    'submitted SlaveTask-1-1',
  ]);
  expectBefore(each('running', group1.slice(0, 2)), each('submitted', group2));
  expectBefore(each('running', group2), each('completed', group2));
  // Group2 has ended before Group1 is full, and Group1 delivers nothing until it is.
  expectBefore(each('completed', group2), ['submitted SlaveTask-1-3']);
  expectBefore(each('running', group1), each('completed', group1));

  const pidsOf = (ids: string[]) => ids.map((id) => pids.get(id) as number).sort();
  expect(new Set([process.pid, ...pids.values()]).size).toBe(5);
  expect(pidsOf(group1.slice(2))).toEqual(pidsOf(group2));
  await expectGone([...pids.values()]);
});
