import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { JobBoot } from '@shoal/task';
import { expect, test } from 'vitest';
import { checkNodeFlags, localNodeFlags, sharedNodeFlags } from './node-flags.ts';

const TSX = ['--require', '/p/node_modules/tsx/dist/preflight.cjs', '--import', 'tsx'];

test.each([
  [
    ['--max-old-space-size=6000', '--inspect-brk=9229', '--inspect-port', '9', '--expose-gc'],
    ['--max-old-space-size=6000', '--expose-gc'],
  ],
  [['--input-type=module', '-e', 'console.log("a=b")', '-C', 'dev'], ['--conditions=dev']],
  [['-pe', '1', '--test', '--test-reporter', 'tap', '--watch', '--env-file', '.env', '--'], []],
  [['--permission', '--allow-fs-read=*', '--allow_natives_syntax'], ['--allow_natives_syntax']],
  [
    ['-r', './a b.cjs', '--import=./c.mjs'],
    [`--require=${resolve('a b.cjs')}`, `--import=${pathToFileURL('c.mjs')}`],
  ],
  [[...TSX, '--import', 'dotenv/config'], ['--import=dotenv/config']],
  [
    ['--import', 'tsx', '--import', 'file:///setup.ts'],
    ['--import=tsx', '--import=file:///setup.ts'],
  ],
])('of %j, evaluators inherit %j', (own, shared) => {
  expect(sharedNodeFlags(own)).toEqual(shared);
});

test.each([['--expose-gc'], [['script.js']], [[1]], [['-e', '1']], [['--watch']], [['--import ./a.mjs']], [['--']]])(
  'execArgv cannot be %j',
  (words) => {
    expect(() => checkNodeFlags(words as string[])).toThrow(expect.objectContaining({ code: 'INVALID_ARGUMENT' }));
  },
);

test('a preload that this host lacks is left out only if the job has inherited it', () => {
  const present = [`--import=${import.meta.url}`, '--import=vitest/config', '--require=fs', '--import=data:,'];
  const absent = ['--require=/nowhere/a.cjs', '--import=@no/such/register'];
  const asked = '--import=file:///nowhere/b.mjs';
  const boot = { execArgv: [...present, ...absent, asked], inheritedFlags: [...present, ...absent] };
  const missing: string[] = [];
  expect(localNodeFlags(boot as unknown as JobBoot, {}, (flag) => missing.push(flag))).toEqual([...present, asked]);
  expect(missing).toEqual(absent);
});
