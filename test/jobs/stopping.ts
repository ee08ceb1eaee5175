import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { defineJob, defineService, defineTasks, type Task } from 'shoal';

const forever = (): Promise<never> => new Promise(() => {});
const refuse = (): never => {
  throw new Error('not to be read');
};

const buffer = defineService(
  () => ({ mode: '' }),
  async ({ mode }) => {
    if (mode === 'throws') throw new RangeError('the disk is full');
    if (mode === 'hangs') await forever();
    console.log('flushed');
  },
);

export const THROWN = {
  fields: () =>
    Object.assign(new TypeError('bad row', { cause: { status: 429 } }), { row: [7n], seen: new Set(['a']) }),
  aggregate: () => new AggregateError([new RangeError('one'), 'two'], 'both failed'),
  object: () => ({ code: 'QUOTA', left: 0 }),
  getter: () => Object.defineProperty(new Error('lazy'), 'body', { enumerable: true, get: refuse }),
  proxy: () => new Proxy({}, { getPrototypeOf: refuse, ownKeys: refuse }),
};

export const tasks = defineTasks(import.meta.url, {
  async write(task, mode: string) {
    (await task.service(buffer)).mode = mode;
    return 'written';
  },
  async deaf(task) {
    task.signal.addEventListener('abort', () => console.log('ignoring'));
    console.log('ready');
    await forever();
  },
  async saving(task) {
    await task.service(buffer);
    const aborted = once(task.signal, 'abort');
    console.log('ready');
    await aborted;
    console.log('saved');
  },
  throwing(_, kind: keyof typeof THROWN) {
    throw THROWN[kind]();
  },
  leaveRejection() {
    void Promise.reject(new Error('never awaited'));
  },
  leaveTrap() {
    process.once('spring' as 'exit', () => void Promise.reject(new Error('left behind')));
  },
  async springTrap() {
    process.emit('spring' as 'exit', 0);
    await forever();
  },
  async startFamily(task: Task<never, number[]>, spin: boolean) {
    const child = spawn('sh', ['-c', 'sleep 600 & echo $!; wait']);
    const [grandchild] = await once(child.stdout, 'data');
    const pids = [child.pid as number, Number(grandchild)];
    task.sendToDriver(pids);
    while (spin);
    return pids;
  },
  block(task: Task<never, string>, fifo: string | undefined) {
    task.sendToDriver('blocking');
    if (fifo) readFileSync(fifo);
    else execFileSync('sleep', ['600']);
  },
  answer: (task: Task<string>) => new Promise((resolve) => task.on('message', resolve)),
});

export default defineJob(
  async (driver) => {
    if (driver.args[0] === 'deaf') return driver.spawn(tasks.deaf, { count: 1 });
    const [evaluator] = await driver.allocate({ count: 1 });
    return evaluator.submit(tasks.write, { id: 'write', input: 'throws' }).result;
  },
  { graceMs: Number(process.env.OWN_GRACE_MS ?? 60_000) },
);
