import { appendFileSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { JobLogs } from './job-logs.ts';

function logFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'shoal-logs-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function readAll(logs, cursor) {
  const page = await logs.read('job', cursor);
  const texts = page.lines.map(({ text }) => text);
  return logs.isEnd('job', page.cursor) ? texts : [...texts, ...(await readAll(logs, page.cursor))];
}

test('after a crash, a report that is sent again appears once, whether it was written whole or in part', async () => {
  const folder = logFolder();
  const before = new JobLogs(folder, console);
  before.append('job', 'w1', 1, [['t', 'one']]);
  const { cursor } = await before.read('job');
  appendFileSync(join(folder, 'job', '0'), '[1,"w2",5,[["t","tw');
  const after = new JobLogs(folder, console);
  after.append('job', 'w1', 1, [['t', 'one']]);
  after.append('job', 'w2', 5, [['t', 'two']]);
  expect(await readAll(after)).toEqual(['one', 'two']);
  expect(await readAll(after, cursor)).toEqual(['two']);
});

test("another master's cursor starts at the top", async () => {
  const [first, second] = [new JobLogs(logFolder(), console), new JobLogs(logFolder(), console)];
  first.append('job', 'w', 1, [['t', 'before']]);
  second.append('job', 'w', 2, [['t', 'after']]);
  expect(await readAll(second, (await first.read('job')).cursor)).toEqual(['after']);
});

test('a log that outgrows its limit keeps its end, and says so', async () => {
  const folder = logFolder();
  const logs = new JobLogs(folder, console, { segmentBytes: 1, segments: 3 });
  for (let number = 1; number <= 9; number++) logs.append('job', 'w', number, [['t', `${number}`]]);
  expect(await readAll(logs)).toEqual([expect.stringMatching(/outgrew its limit/), '7', '8', '9']);
  expect(readdirSync(join(folder, 'job'))).toHaveLength(3);
});
