import { mkdtempSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { ClockOffset } from './clock-offset.ts';
import { findStraggler } from './member-rates.ts';
import { RateHistory } from './rate-history.ts';
import { createTrace, TraceFile } from './trace-file.ts';

test("a host's offset is right to within half its fastest round trip, and exact for the driver's own host", () => {
  const delay = fc.integer({ min: 1, max: 500 });
  const trips = fc.array(fc.tuple(delay, delay), { minLength: 1 });
  const property = fc.property(fc.constantFrom(0, 1e7, -3e9), trips, (truth, delays) => {
    const offset = new ClockOffset();
    const estimates = delays.map(([out, back], index) => {
      const start = 2000 * index;
      return offset.update([start, start + out - truth, start + out + 7 - truth], start + out + 7 + back);
    });
    const fastest = Math.min(...delays.map(([out, back]) => out + back));
    expect(Math.abs((estimates.at(-1) as number) - truth)).toBeLessThanOrEqual(truth === 0 ? 0 : fastest / 2);
  });
  fc.assert(property, { seed: 1 });
});

test('a trace that was cut at any byte of a write is whole again for the next driver', () => {
  const folder = mkdtempSync(join(tmpdir(), 'shoal-trace-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'trace.json');
  const events = ',\n{"name":"é,\\n"},\n{"name":"b"}';
  for (let kept = 2; kept <= Buffer.byteLength(events) + 4; kept++) {
    const first = new TraceFile(createTrace(path).path);
    const { length } = first;
    first.append(events);
    first.close();
    truncateSync(path, length + kept);
    const second = new TraceFile(path);
    second.append(',\n{"name":"last"}');
    second.close();
    const { traceEvents } = JSON.parse(readFileSync(path, 'utf8'));
    expect([traceEvents[0].name, traceEvents.at(-1).name]).toEqual(['process_name', 'last']);
  }
});

test.each([
  [[0.9, 0.1, 0.8], 0.1],
  [[0.9, 0], 0],
  [[0.5, 0.4, 0.6], undefined],
  [[0.1, 0, 0.2], undefined],
  [[0], undefined],
  [[], undefined],
])('among members that wait %j of their time, the straggler is %s', (shares, expected) => {
  expect(findStraggler(shares.map((waitShare) => ({ waitShare })))?.waitShare).toBe(expected);
});

test('the history spans a whole day in bounded space', () => {
  const history = new RateHistory();
  const traffic = { rounds: 0, bytes: 0, roundsPerSecond: 1, bytesPerSecond: 2 };
  for (let time = 0; time < 86_400_000; time += 500) history.add(time, traffic);
  expect(history.points.length).toBeGreaterThan(100);
  expect(history.points.length).toBeLessThan(240);
  expect(history.points[0]).toEqual([0, 2, 1]);
  expect(history.points.at(-1)?.[0]).toBeGreaterThan(85_000_000);
});
