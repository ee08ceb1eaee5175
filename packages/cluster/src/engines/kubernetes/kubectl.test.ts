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
  const run = { tools: { run: async () => '{}', start }, signal: end.signal } as unknown as RunContext;
  const seen: unknown[] = [];
  await (await Kubectl.open(run, {})).watch(['pods'], (object) => {
    seen.push(object);
    end.abort();
  });
  expect(seen).toEqual([{ start: 2 }]);
});
