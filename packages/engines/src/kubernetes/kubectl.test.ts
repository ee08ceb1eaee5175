import { expect, onTestFinished, test } from 'vitest';
import type { RunContext } from '../engine.ts';
import { Tools } from '../tools.ts';
import { Kubectl } from './kubectl.ts';

test('a watch whose pipe fails is started again', async () => {
  const real = new Tools();
  onTestFinished(() => real.close());
  let starts = 0;
  const start = () => {
    const tool = real.start([process.execPath, '--print', `'{"start":${++starts}}'`]);
    if (starts === 1) queueMicrotask(() => tool.child.stdout.destroy(new Error('read ECONNRESET')));
    return tool;
  };
  const end = new AbortController();
  const run = { tools: { run: async () => '{}', start }, signal: end.signal, note() {} } as unknown as RunContext;
  const seen: unknown[] = [];
  await (await Kubectl.open(run, {})).watch(['pods'], (object) => {
    seen.push(object);
    end.abort();
  });
  expect(seen).toEqual([{ start: 2 }]);
});

const pod = { kind: 'Pod', metadata: { name: 'head' } };
const status = (code: number, message: string) => ({ kind: 'Status', metadata: {}, status: 'Failure', code, message });
const printAndStay = (object: object) => `console.log('${JSON.stringify(object)}'); setInterval(() => {}, 1000)`;
const REFUSE = `console.error('pods is forbidden'); process.exit(1)`;

/** Runs `script` as the first kubectl, and then one that prints a Pod. */
async function watchAfter(script: string, started = true) {
  const real = new Tools();
  const scripts = [script, `console.log('${JSON.stringify(pod)}')`];
  const start = () => real.start([process.execPath, '--eval', scripts.shift() as string]);
  const end = new AbortController();
  const notes: string[] = [];
  const note = (text: string) => notes.push(text);
  const run = { tools: { run: async () => '{}', start }, signal: end.signal, started, note } as unknown as RunContext;
  const names: string[] = [];
  const watching = (await Kubectl.open(run, {})).watch<typeof pod>(['pods'], ({ metadata }) => {
    names.push(metadata.name);
    end.abort();
  });
  await watching.finally(() => real.close());
  return { names, notes };
}

test.concurrent.each([
  ['a lost connection', printAndStay(status(500, 'client connection lost')), [/client connection lost/]],
  ['an expired version', printAndStay(status(410, 'too old resource version')), []],
  ['an object of another shape', `console.log('{}')`, [/unknown shape/]],
  ['a refusal while the job runs', REFUSE, [/forbidden/]],
])('a watch goes on after %s', async (_, script, notes) => {
  expect(await watchAfter(script)).toEqual({ names: ['head'], notes: notes.map((it) => expect.stringMatching(it)) });
});

test('a refusal ends a run that is starting', async () => {
  await expect(watchAfter(REFUSE, false)).rejects.toThrow('forbidden');
});
