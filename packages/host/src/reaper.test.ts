import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const AWKWARD = `a b'c"; $(touch x) \`y\`\n\\n * $newline é\n`;

test('after a SIGKILL, the plans that still stand are carried out word for word', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'shoal-reaper-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const name of [AWKWARD, 'kept']) mkdirSync(join(cwd, name));
  const plan = { command: ['sh', '-c', 'printf "%s|" "$@" >words', 'sh', AWKWARD, ''], removeFolder: AWKWARD };
  const script = `
    const { registerCleanup } = await import(${JSON.stringify(new URL('reaper.ts', import.meta.url))});
    const withdraw = registerCleanup({ removeFolder: 'kept' });
    registerCleanup(${JSON.stringify(plan)});
    withdraw();
    process.kill(process.pid, 'SIGKILL');`;
  const flags = ['--import=tsx', '--input-type=module', '--eval'];
  spawn(process.execPath, [...flags, `process.chdir(${JSON.stringify(cwd)}); ${script}`], { stdio: 'inherit' });
  await expect.poll(() => existsSync(join(cwd, AWKWARD)), { timeout: 30_000 }).toBe(false);
  expect(readFileSync(join(cwd, 'words'), 'utf8')).toBe(`${AWKWARD}||`);
  expect(existsSync(join(cwd, 'kept'))).toBe(true);
});
