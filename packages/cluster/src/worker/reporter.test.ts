import { expect, test } from 'vitest';
import { Reporter } from './reporter.ts';

const EXIT = { reason: 'exited with code 0', clean: true };

function reporting(limits) {
  const reports = [];
  return { reports, reporter: new Reporter(async (report) => void reports.push(report), limits) };
}

test('reports are bounded and in order, and an exit never comes before its lines', async () => {
  const { reports, reporter } = reporting({ line: 10, report: 50, backlog: 1000 });
  for (const text of ['one', '', 'x'.repeat(25)]) reporter.line('job', 't', text);
  reporter.exit(['job', 'e'], EXIT);
  await reporter.flushed();
  expect(
    reports.map(({ number, lines, exits }) => [number, lines.map(([, , text]) => text.length), exits.length]),
  ).toEqual([
    [1, [3, 0, 10], 0],
    [2, [10, 5], 1],
  ]);
});

test('lines beyond the backlog are counted in the log, and exits are never dropped', async () => {
  const { reports, reporter } = reporting({ line: 100, report: 1000, backlog: 60 });
  for (let number = 0; number < 10; number++) reporter.line('job', 't', `line ${number}`);
  reporter.exit(['job', 'e'], EXIT);
  await reporter.flushed();
  const texts = reports[0].lines.map(([, , text]) => text);
  expect(texts).toEqual(['line 0', 'line 1', 'line 2', expect.stringMatching(/^7 lines were dropped/)]);
  expect(reports[0].exits).toEqual([['job', 'e', EXIT]]);
});
