import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { barrier, broadcast, defineService, defineTasks, type Task } from 'shoal';

export const greeting = { greeting: broadcast<string>() };
export const bulk = { bulk: broadcast<Uint8Array>() };
export const topologies = {
  auto: { values: broadcast<unknown>() },
  flat: { values: broadcast<unknown>({ topology: 'flat' }) },
  chain: { values: broadcast<unknown>({ topology: 'chain' }) },
  tree: { values: broadcast<unknown>({ topology: { fanOut: 3 } }) },
};

const counter = defineService(
  () => ({ count: 0 }),
  ({ count }) => console.log(`stopped at ${count}`),
);

function nextMessage(task: Task): Promise<unknown> {
  return new Promise((resolve) => task.on('message', resolve));
}

function spin(ms: number): void {
  for (const end = performance.now() + ms; performance.now() < end; );
}

export const tasks = defineTasks(import.meta.url, {
  async master(task) {
    const { ops } = await task.group(greeting);
    await ops.greeting.send('Hello');
  },
  async slave(task) {
    const { ops } = await task.group(greeting);
    return ops.greeting.receive();
  },
  /** The root sends `values` and returns at once; the others return as soon as they have them. */
  async relay(task, { topology, values }: { topology: keyof typeof topologies; values: unknown[] }) {
    const { ops, root } = await task.group(topologies[topology]);
    const received = [];
    for (const value of values) {
      if (task.id === root) await ops.values.send(value);
      else received.push(await ops.values.receive());
    }
    return received;
  },
  /** Opens its groups in the order given, and greets or is greeted in all of them at once. */
  async several(task, names: string[]) {
    const groups = [];
    for (const name of names) groups.push(await task.group(greeting, name));
    const heard = groups.map(async ({ name, root, ops }) =>
      task.id === root ? ops.greeting.send(`${name} from ${root}`).then(() => 'sent') : ops.greeting.receive(),
    );
    return Promise.all(heard);
  },
  /** Leaves 64 MiB unread in one group while 200 rounds go by in another, between the same two evaluators. */
  async crowded(task) {
    const slow = await task.group(bulk);
    const quick = await task.group(greeting);
    if (slow.rank === 0) {
      let sent = false;
      const sending = slow.ops.bulk.send(new Uint8Array(64 * 2 ** 20).fill(7)).then(() => {
        sent = true;
      });
      for (let round = 0; round < 200; round++) await quick.ops.greeting.receive();
      const sentEarly = sent;
      task.sendToDriver('the quick rounds are over');
      await sending;
      return { sentEarly };
    }
    const before = process.memoryUsage().arrayBuffers;
    for (let round = 0; round < 200; round++) await quick.ops.greeting.send('tick');
    const heldMb = (process.memoryUsage().arrayBuffers - before) / 2 ** 20;
    await nextMessage(task);
    return { heldMb, intact: (await slow.ops.bulk.receive()).every((byte) => byte === 7) };
  },
  async capturing(task, bytes: number) {
    const { ops, rank } = await task.group(bulk);
    const array = new Uint8Array(bytes).fill(rank === 0 ? 1 : 9);
    if (rank > 0) {
      const captured = await ops.bulk.receive();
      const filled = await ops.bulk.receive({ into: array });
      return [new Set(captured), new Set(filled), filled === array];
    }
    const sending = ops.bulk.send(array);
    array.fill(2);
    await sending;
    await ops.bulk.send(array, { borrow: true });
    array.fill(3);
    return [];
  },
  async count(task) {
    return ++(await task.service(counter)).count;
  },
  echo: (_task, input: unknown) => input,
  heapAfterCollection() {
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
    return process.memoryUsage().heapUsed;
  },
  throwing(_task, message: string) {
    throw Object.assign(new RangeError(message), { code: 'E_USER' });
  },
  throwingLater() {
    setImmediate(() => {
      throw new Error('from a timer');
    });
    return new Promise(() => {});
  },
  unencodable: () => ({ rows: [{ owner: () => {} }] }),
  exiting: () => process.exit(0),
  spinning(_task, ms: number) {
    spin(ms);
    return 'done';
  },
  async spinningWithChild() {
    const child = spawn('sleep', ['600'], { stdio: 'ignore' });
    await once(child, 'spawn');
    console.log(`pids ${process.pid} ${child.pid}`);
    spin(600_000);
  },
  sleeping: () => sleep(600_000),
  async resumable(task, from: number) {
    task.sendToDriver('started');
    await once(task.signal, 'abort');
    return from + 1;
  },
  async doubling(task: Task<number, number>, count: number) {
    // Messages that come before the listener must be held.
    await sleep(20);
    let seen = 0;
    await new Promise<void>((resolve) => {
      task.on('message', (value) => {
        task.sendToDriver(2 * value);
        if (++seen === count) resolve();
      });
    });
  },
  printing() {
    console.log('one\ntwo\u2028too');
    process.stdout.write('68690a', 'hex');
    process.stderr.write('unfinished');
  },
  async meeting(task, options: object) {
    await (await task.group({ meet: barrier() })).ops.meet(options);
  },
  /** Prints lines of 300,000 characters. */
  shouting(_task, letter: string) {
    for (let line = 0; line < 20; line++) console.log(letter.repeat(300_000 / letter.length));
  },
  /** At its first message, prints numbered lines of 8 KiB and then makes the file `marker`. */
  async flooding(task, { lines, marker }: { lines: number; marker: string }) {
    await nextMessage(task);
    for (let line = 0; line < lines; line++) console.log(String(line).padEnd(8192));
    writeFileSync(marker, '');
  },
  hoarding() {
    const kept = [];
    for (;;) kept.push(new Array(100_000).fill(kept.length));
  },
});
