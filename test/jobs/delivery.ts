import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import { barrier, broadcast, channel, defineJob, defineTasks, gather, type Task } from 'shoal';
import { outcomeOf } from './operator-set.ts';

export const operators = {
  meet: barrier(),
  broadcast: broadcast<unknown>({ topology: 'chain' }),
  channel: channel<unknown>(),
  gather: gather<unknown>(),
};
const BEYOND_WINDOW = 3 * 2 ** 20;

/** From now on this process's data links swallow what is written to them, and then close. */
function loseNextWrite() {
  const isLink = (handle) => handle instanceof Socket && !handle._isStdio;
  const [_controlLink, ...dataLinks] = process._getActiveHandles().filter(isLink);
  for (const socket of dataLinks) {
    socket.write = () => Boolean(setImmediate(() => socket.destroy()));
  }
}

/** Task a sends to task b, by one of the operators whose sends resolve without their receiver. */
function sender({ ops }, operator: string) {
  return (value: unknown) => (operator === 'channel' ? ops.channel.send('b', value) : ops[operator].send(value));
}

function receiver({ ops }, operator: string) {
  return async () => {
    if (operator === 'gather') return (await ops.gather.receive()).get('a');
    return operator === 'channel' ? ops.channel.receive('a') : ops.broadcast.receive();
  };
}

export const tasks = defineTasks(import.meta.url, {
  /** The task `loser` loses what it sends or relays last, and returns as soon as its call has resolved. */
  async lastValueLost(task: Task, { operator, loser }) {
    const group = await task.group(operators);
    await group.ops.meet();
    // Once its successor in the chain has answered, nothing but the value is left to send.
    const next = group.members[group.rank + 1];
    if (next) await group.ops.channel.receive(next);
    if (group.rank > 0 && task.id !== loser) await group.ops.channel.send(group.members[group.rank - 1], 'ready');
    if (task.id !== loser) return task.id === 'a' ? sender(group, operator)('value') : receiver(group, operator)();
    if (group.rank === 0) {
      loseNextWrite();
      return sender(group, operator)('value');
    }
    await group.ops.channel.send('a', 'ready');
    // That message has left by the next turn, and nothing is relayed before the receive is made.
    await new Promise(setImmediate);
    loseNextWrite();
    return group.ops.broadcast.receive();
  },

  async lostBeforeRegroup(task: Task) {
    const first = await task.group(operators);
    await first.ops.meet();
    if (task.id === 'a') {
      await first.ops.channel.receive('b');
      loseNextWrite();
      await first.ops.channel.send('b', 'lost');
    } else await first.ops.channel.send('a', 'ready');
    const { ops } = await first.regroup();
    return outcomeOf(task.id === 'a' ? ops.meet() : ops.channel.receive('a'));
  },

  /** a sends three values, and b takes `taken` of them before both regroup. Then a sends another, until b has it. */
  async regroupEarly(task: Task, { operator, taken }) {
    let group = await task.group(operators);
    const seen: unknown[] = [];
    if (task.id === 'a') for (const value of [1, 2, 3]) await sender(group, operator)(value);
    await group.ops.meet();
    while (task.id === 'b' && seen.length < taken) seen.push(await receiver(group, operator)());
    for (;;) {
      group = await group.regroup();
      const exchange = async () => {
        const value = await (task.id === 'a' ? sender(group, operator)(4) : receiver(group, operator)());
        await group.ops.meet();
        return value;
      };
      const { value, code, message } = await outcomeOf(exchange());
      seen.push(code ? `${code} ${message}` : value);
      if (!code) return seen;
    }
  },

  /** b never receives. */
  async neverTaken(task: Task, how: string) {
    const { ops } = await task.group(operators);
    if (task.id === 'b') return once(task.signal, 'abort').then(() => 'closed');
    const options = { timeoutMs: { timeoutMs: 50 }, signal: { signal: AbortSignal.timeout(50) }, group: {} }[how];
    return ops.channel.send('b', new Uint8Array(BEYOND_WINDOW), options);
  },

  /** The send's time runs out while its task computes, and its receiver is ready all along. */
  async takenLate(task: Task) {
    const { ops } = await task.group(operators);
    await ops.meet();
    if (task.id === 'b') return ((await ops.channel.receive('a')) as Uint8Array).length;
    await ops.channel.send('b', new Uint8Array(BEYOND_WINDOW), { signal: AbortSignal.timeout(1) });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  },

  /** On test hosts: the root's packets are dropped from just before its last send. */
  async silenced(task: Task) {
    const { ops, rank } = await task.group(operators);
    await ops.meet();
    if (rank > 0) {
      await ops.channel.send('n1', 'ready');
      return ops.broadcast.receive();
    }
    await ops.channel.receive('n2');
    const chain = 'add chain ip cut out { type filter hook output priority 0; }';
    execFileSync('nft', [`add table ip cut; ${chain}; add rule ip cut out ip daddr 10.77.0.2 drop`]);
    return ops.broadcast.send('lost');
  },
});

export default defineJob(
  async (driver) => {
    const groups = [driver.groups.declare('pair', { size: 2, operators })];
    const evaluators = await driver.allocate({ count: 2 });
    const started = evaluators.map((evaluator) => evaluator.submit(tasks.silenced, { id: evaluator.host, groups }));
    return Promise.all(started.map(({ result }) => result.catch(({ code, message }) => `${code} ${message}`)));
  },
  { livenessTimeoutMs: 2000 },
);
