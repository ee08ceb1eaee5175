import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { startShoal } from '../support/command.ts';

/** A job that runs `body` as a task on as many evaluators as its first argument says. */
export function jobOf(body: string, imports = ''): string {
  return `${imports}
    import { defineJob, defineTasks } from 'shoal';
    export const tasks = defineTasks(import.meta.url, { run: async () => ${body} });
    export default defineJob((driver) => driver.spawn(tasks.run, { count: Number(driver.args[0] ?? 1) }));`;
}

export function runIn(cwd: string, ...flags: string[]) {
  return startShoal(['run', 'job.ts', '--quiet', ...flags], { cwd }).outcome;
}

export async function resultOf(outcome: ReturnType<typeof runIn>) {
  const { code, stdout, stderr } = await outcome;
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Puts `text` at the top of a file in the testbed's HOME, until the test ends. */
export function prependToHome(name: string, text: string): void {
  expect(process.env.HOME).toBe('/run/home');
  const path = join('/run/home', name);
  const before = readFileSync(path, { encoding: 'utf8', flag: 'a+' });
  writeFileSync(path, `${text}\n${before}`);
  onTestFinished(() => writeFileSync(path, before));
}
