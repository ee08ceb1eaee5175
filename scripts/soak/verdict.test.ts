import { EventEmitter } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { expect, test } from 'vitest';
import { takeCensus } from './census.ts';
import { ALLOWANCES, judge } from './verdict.ts';

const PHASES = Object.entries({ 'warm-up': 10, early: 3, free: 60, late: 3 }).flatMap(([name, n]) =>
  Array(n).fill(name),
);
const LEVEL = { resident: 1e8, heap: 1e7, buffers: 1e6, descriptors: 30, threads: 12, listeners: 100 };

/** The leaks in a run where one measure of one evaluator is `excess(cycle)` allowances above its level. */
function leaksOf(measure, excess) {
  const samples = PHASES.map((phase, cycle) => {
    const evaluator = { ...LEVEL, [measure]: LEVEL[measure] + excess(cycle) * ALLOWANCES[measure] };
    return { phase, censuses: { driver: LEVEL, evaluator } };
  });
  return judge(samples).flatMap(({ subject, measure, leaks }) => (leaks ? [`${measure} of ${subject}`] : []));
}

test.each(Object.keys(LEVEL))('steady growth of %s is a leak, and noise is not', (measure) => {
  expect(leaksOf(measure, (cycle) => cycle / 20)).toEqual([`${measure} of evaluator`]);
  expect(leaksOf(measure, (cycle) => cycle / 10 + (cycle % 2))).toEqual([`${measure} of evaluator`]);
  expect(leaksOf(measure, (cycle) => Math.min(cycle, 10))).toEqual([]);
  expect(leaksOf(measure, (cycle) => cycle % 13)).toEqual([]);
  expect(leaksOf(measure, (cycle) => (cycle === 72 || cycle === 75 ? 50 : 0))).toEqual([]);
  expect(leaksOf(measure, (cycle) => (cycle > 40 ? 1 : 0))).toEqual([]);
});

test('a run that lacks samples or measures does not pass', () => {
  const samples = PHASES.map((phase) => ({ phase, censuses: { driver: LEVEL } }));
  expect(() => judge(samples.slice(0, -2))).toThrow('too few samples');
  expect(() => judge([...samples, { phase: 'late', censuses: {} }])).toThrow('lacks the heap of driver');
});

test.runIf(process.platform === 'linux')('a census sees what is held, and not garbage', async () => {
  const before = await takeCensus(true);
  const held = { emitter: new EventEmitter(), signal: new AbortController().signal, bytes: new Uint8Array(2 ** 25) };
  const descriptors = Array.from({ length: 10 }, () => openSync('/dev/null', 'r'));
  for (let i = 0; i < 10; i++) {
    held.emitter.on('event', () => {});
    held.signal.addEventListener('abort', () => {});
  }
  for (let i = 0; i < 100; i++) new EventEmitter().on('event', () => {});
  const after = await takeCensus(true);
  for (const descriptor of descriptors) closeSync(descriptor);
  expect(after.listeners - before.listeners).toBe(20);
  expect(after.descriptors - before.descriptors).toBe(10);
  expect(after.buffers - before.buffers).toBeGreaterThan(held.bytes.length / 2);
});
