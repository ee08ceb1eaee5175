import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readEnvironmentFlags } from './environment-flags.ts';

function readFile(text: string) {
  const folder = mkdtempSync(join(tmpdir(), 'shoal-env-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, '.env'), text);
  return readEnvironmentFlags({ envFile: [join(folder, '.env')] }).env;
}

test.each(['\n', '\r\n'])('a file with comments, quotes and blank lines is read, with the line end %j', (end) => {
  const lines = ['\uFEFF# About', 'A=1 # one', '', "export B='x", "y='", 'C=', 'D="a # b"'];
  expect(readFile(lines.join(end))).toEqual({ A: '1', B: 'x\ny=', C: '', D: 'a # b' });
});

test('a key of several lines without quotes is refused by its line, and none of it is shown', () => {
  const read = () => readFile('KEY=-----BEGIN KEY-----\nhushhush=\n-----END KEY-----\n');
  expect(read).toThrow(/\.env, line 3: it is not NAME=VALUE/);
  expect(read).not.toThrow('hush');
  expect(() => readEnvironmentFlags({ env: ['KEY:hush'] })).toThrow(/^--env takes NAME or NAME=VALUE$/);
});

test.each([
  ['--require', '--name=value'],
  ['--require ./preload.cjs', '--name=value'],
  ['--inspect-brk', '--inspect-task'],
])('the flag %j is refused with advice', (flag, advice) => {
  expect(() => readEnvironmentFlags({ nodeFlag: [flag] })).toThrow(advice);
});
