import { expect, test } from 'vitest';
import { ReportQueue } from './report-queue.ts';

const EXIT = { reason: 'exited with code 0', clean: true };

function reporting(limits) {
  const reports = [];
  return { reports, queue: new ReportQueue(async (report) => void reports.push(report), limits) };
}

test('reports are bounded and in order, and an exit never comes before its lines', async () => {
  const { reports, queue } = reporting({ line: 10, report: 50, backlog: 1000 });
  for (const text of ['one', '', 'x'.repeat(25)]) queue.line('job', 't', text);
  queue.exit(['job', 'e'], EXIT);
  await queue.flushed();
  expect(
    reports.map(({ number, lines, exits }) => [number, lines.map(([, , text]) => text.length), exits.length]),
  ).toEqual([
    [1, [3, 0, 10], 0],
    [2, [10, 5], 1],
  ]);
});

test('lines beyond the backlog are counted in the log, and exits are never dropped', async () => {
  const { reports, queue } = reporting({ line: 100, report: 1000, backlog: 60 });
  for (let number = 0; number < 10; number++) queue.line('job', 't', `line ${number}`);
  queue.exit(['job', 'e'], EXIT);
  await queue.flushed();
  const texts = reports[0].lines.map(([, , text]) => text);
  expect(texts).toEqual(['line 0', 'line 1', 'line 2', expect.stringMatching(/^7 lines were dropped/)]);
  expect(reports[0].exits).toEqual([['job', 'e', EXIT]]);
});
