import { type Evaluator, hosts, local, type SubmittedTask } from 'shoal';
import { describe, expect, test } from 'vitest';
import { Model, type Order, operators, type Point, tasks, totalsOf } from './jobs/healing.ts';
import { shoal } from './support/command.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { LOCAL_LAUNCHER } from './support/launcher.ts';
import { expectPageRanks, runPageRank } from './support/page-rank.ts';

/** 'hold' leaves the task waiting until its attempt ends. */
type Script = (at: {
  attempt: number;
  rank: number;
  point: Point;
  members: Evaluator[];
}) => Order | 'kill' | 'hold' | false;

async function play(script: Script, { count = 3, retries = 1, job = {}, ...options } = {}) {
  const driver = await testDriver({ isolation: 'inline', ...job });
  const members: Evaluator[] = [];
  const attempts: number[] = [];
  driver.on('taskMessage', (task: SubmittedTask, point) => {
    const rank = Number(task.id.split('-')[1]);
    members[rank] = task.evaluator;
    if (point === 'start') attempts[rank] = (attempts[rank] ?? 0) + 1;
    const order = script({ attempt: attempts[rank], rank, point, members }) || 'go';
    if (order === 'kill') task.evaluator.kill();
    else if (order !== 'hold') task.send(order);
  });
  // One object for all ranks: each must get what it held when its input was first asked for.
  const shared = { first: 0 };
  const input = () => Object.assign(shared, { first: shared.first + 1 });
  const outcome = driver.spawn(tasks.count, { count, operators, retries, input, ...options });
  /** Checks the totals, and the round that the last attempt began after. */
  const resumesFrom = async (from: number) => {
    const results = await outcome;
    expect(results).toMatchObject(totalsOf(count).map((total) => ({ total, from })));
    await driver.idle();
    return results;
  };
  return { driver, outcome, attempts, resumesFrom, log: () => driver.log.join('\n') };
}

/** Each entry is the rank and the point of one attempt's death. */
const kills =
  (...deaths: [rank: number, point: Point][]): Script =>
  ({ attempt, rank, point }) =>
    deaths[attempt - 1]?.[0] === rank && deaths[attempt - 1][1] === point && 'kill';

describe('a spawn with retries', () => {
  test('survives its root, and the others keep their services', async () => {
    const { resumesFrom, log } = await play(kills([0, 'after 2']));
    expect((await resumesFrom(2)).map(({ runs }) => runs)).toEqual([1, 2, 2]);
    expect(log()).toMatch(
      /^count: count-0 failed: .* killed by the driver\ncount: recovery 1 resumes from checkpoint 2$/,
    );
  });

  test('goes back to the checkpoint before one that a member dies in', async () => {
    const { resumesFrom } = await play((at) =>
      at.attempt === 1 && at.rank === 2 && at.point === 'before 3' ? 'hold' : kills([1, 'during 3'])(at),
    );
    await resumesFrom(2);
  });

  test.each(['start', 'restoring'])('survives a second death at %s of the recovery', async (point) => {
    const { resumesFrom, attempts } = await play(kills([1, 'after 2'], [1, point]), { retries: 2 });
    await resumesFrom(2);
    expect(attempts[1]).toBe(3);
  });

  test('has both copies of each state again after a restore', async () => {
    // Rank 2 held the only copy of rank 1's state, and then rank 1's replacement holds the only copy of rank 0's.
    const { resumesFrom } = await play(kills([1, 'after 2'], [2, 'restored'], [0, 'restored']), { retries: 3 });
    await resumesFrom(2);
  });

  test('counts losses again from each new checkpoint', async () => {
    const { resumesFrom } = await play(kills([0, 'after 1'], [1, 'after 2'], [0, 'after 3'], [2, 'after 4']));
    await resumesFrom(4);
  });

  test('fails when its losses in a row outnumber its retries', async () => {
    const { outcome, driver } = await play(kills([0, 'after 1'], [1, 'before 2']));
    expect(await failureOf(outcome)).toMatchObject({
      code: 'EVALUATOR_FAILED',
      taskId: 'count-1',
      message: expect.stringMatching(
        /2 losses with no new checkpoint between them, and retries is 1. The last: count-1/,
      ),
    });
    await driver.idle();
  });

  test('starts from nothing, and says so, when both copies of a state are lost', async () => {
    const { resumesFrom, log } = await play(({ attempt, rank, point, members }) => {
      if (attempt > 1 || rank !== 1 || point !== 'before 3') return false;
      members[2].kill();
      return 'kill';
    });
    await resumesFrom(0);
    expect(log()).toContain('every copy of a state of checkpoint 2 is lost, so all members start from nothing');
  });

  test('gives up on a lone member that dies at the same point each time', async () => {
    const { outcome, attempts } = await play(({ point }) => point === 'after 1' && 'kill', { count: 1, retries: 2 });
    expect((await failureOf(outcome)).message).toContain('3 losses');
    expect(attempts).toEqual([3]);
  });

  test('runs a member again that had already returned', async () => {
    const { driver, resumesFrom } = await play(({ attempt, rank, point, members }) => {
      if (attempt > 1 || rank !== 1 || point !== 'after 4') return false;
      const victim = members[1];
      driver.on('taskCompleted', () => victim.kill());
      return 'hold';
    });
    expect((await resumesFrom(4)).map(({ runs }) => runs)).toEqual([2, 1, 2]);
  });

  test('replaces a survivor that ignores the failure, after the grace time', async () => {
    const script: Script = ({ attempt, rank, point, members }) => {
      if (attempt > 1 || rank !== 2 || point !== 'before 3') return false;
      members[0].kill();
      return 'ignore';
    };
    const { resumesFrom, log } = await play(script, { count: 4, job: { graceMs: 300 } });
    expect((await resumesFrom(2)).map(({ runs }) => runs)).toEqual([1, 2, 1, 2]);
    expect(log()).toContain('because count-2 did not return within 300 ms');
  });

  test("does not retry a task's own error", async () => {
    const { outcome, attempts } = await play(({ rank, point }) => rank === 1 && point === 'after 1' && 'throw');
    expect(await failureOf(outcome)).toMatchObject({
      code: 'TASK_FAILED',
      message: 'count-1 failed: a reason of its own',
    });
    expect(attempts).toEqual([1, 1, 1]);
  });

  test('leaves no evaluator behind when it is aborted during a recovery', async () => {
    const controller = new AbortController();
    const { driver, outcome } = await play(kills([0, 'after 1']), { signal: controller.signal });
    driver.on('evaluatorAllocated', ({ id }) => id === 'evaluator-4' && controller.abort());
    expect((await failureOf(outcome)).code).toBe('ABORTED');
    await driver.idle();
  });

  test('survives a whole host, whose threads die together', async () => {
    const runtime = hosts(['a', 'b'], { launcher: [LOCAL_LAUNCHER] });
    const script: Script = ({ attempt, rank, point, members }) => {
      if (attempt > 1 || rank !== 0 || point !== 'before 3') return false;
      process.kill(members[0].pid, 'SIGKILL');
      return 'hold';
    };
    // Host a has ranks 0, 2 and 4, so the next rank would not do for a buddy.
    const { resumesFrom } = await play(script, { count: 5, job: { runtime, isolation: 'thread' } });
    expect((await resumesFrom(2)).map(({ runs }) => runs)).toEqual([1, 2, 1, 2, 1]);
  });

  test('carries on through a driver restart at each step of a recovery', async () => {
    const words = ['test/jobs/healing.ts', '--isolation', 'thread', '--', 'loss', 'replacement', 'restored'];
    const { code, stdout, stderr } = await shoal('run', ...words);
    expect(code, stderr).toBe(0);
    const results = totalsOf(2).map((total, rank) => ({ total, from: 2, runs: 2 - rank }));
    expect(JSON.parse(stdout)).toEqual({ results, attempt: 3 });
  });

  test('shows its recoveries and its latest checkpoint in the status', async () => {
    let watch: (listener) => void;
    const open = (context) => {
      watch = context.watch;
      return local().open(context);
    };
    const runtime = { ...local(), open };
    const hold: Script = (at) => (at.attempt === 2 && at.point === 'after 3' ? 'hold' : kills([1, 'after 2'])(at));
    const { outcome } = await play(hold, { job: { runtime } });
    outcome.catch(() => {});
    const group = await new Promise((resolve) =>
      watch(({ groups: [group] }) => group?.checkpoint?.number === 3 && resolve(group)),
    );
    expect(group).toMatchObject({
      state: 'running',
      checkpoint: { time: expect.any(Number), bytes: expect.closeTo(3 * 400_000, -3) },
      recoveries: [{ number: 1, checkpoint: 2, reason: expect.stringContaining('count-1 failed') }],
    });
  });

  test('is refused unless they are a whole number', async () => {
    for (const retries of [-1, 1.5, '1']) {
      expect((await failureOf((await play(() => false, { retries })).outcome)).code).toBe('INVALID_ARGUMENT');
    }
  });
});

describe('checkpoint and restore', () => {
  test.each([1, 3])('give %i members copies of the latest states, as they were at the call', async (count) => {
    const driver = await testDriver({ isolation: 'inline' });
    expect(await driver.spawn(tasks.rollBack, { count, operators })).toStrictEqual(
      Array.from({ length: count }, (_, rank) => [
        undefined,
        { rank, model: new Model(new Float32Array(5000).fill(1)), seen: new Set(['a']) },
      ]),
    );
  });

  test.each([
    [3, ['of a', 'of b', 'of c']],
    [2, Array(2).fill(expect.stringContaining('has the states of 3 members, and the group now has 2'))],
  ])('work across a regroup only if it keeps the size: %i of 3', async (min, restored) => {
    const driver = await testDriver({ isolation: 'inline' });
    const groups = [driver.groups.declare('elastic', { size: 3, operators, elastic: { min } })];
    const evaluators = await driver.allocate({ count: 3 });
    const run = (id: string, index: number, input = false) =>
      evaluators[index].submit(tasks.elastic, { id, groups, input }).result;
    const [a, b, c] = ['a', 'b', 'c'].map((id, index) => run(id, index));
    await failureOf(b);
    expect(await Promise.all(min === 3 ? [a, run('b', 1, true), c] : [a, c])).toEqual(restored);
  });

  test.each([
    ['skip', ['MEMBER_FINISHED']],
    ['function', ['NOT_ENCODABLE']],
    ['overlap', [expect.any(String), 'CALL_PENDING']],
    ['subgroup', ['INVALID_ARGUMENT']],
  ])('reject a mistake: %s', async (mistake, codes) => {
    const driver = await testDriver({ isolation: 'inline' });
    const [first] = await driver.spawn(tasks.misuse, { count: 2, operators, retries: 1, input: () => mistake });
    expect(first).toEqual(codes);
  });
});

test.each(['process', 'thread'])(
  'the PageRank example gives the same bits after kills, under %s',
  async (isolation) => {
    // On a crowded machine a short run can end before the driver gets to strike.
    for (let rounds = 500; ; rounds *= 4) {
      const { scores, log, recoveries } = await runPageRank({ isolation }, [3, rounds], (at) => {
        if (at.round % 5 === 2 && at.round > 5 && at.taskId === ['rank-0', 'rank-2'][at.recoveries])
          at.evaluator.kill();
      });
      if (recoveries < 2) continue;
      expect(log).toMatch(/recovery 1 resumes from checkpoint \d+.*recovery 2 resumes from checkpoint/s);
      expectPageRanks(scores);
      expect(scores).toEqual((await runPageRank({ isolation }, [3, rounds])).scores);
      return;
    }
  },
);
