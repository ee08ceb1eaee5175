import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MetricsHistory, TIERS } from './history.ts';
import { prometheusText } from './prometheus.ts';

const HOUR = 3_600_000;
const cpus = (worker, value = 1) => ({ name: 'shoal_cpus', labels: { worker }, value });
const workers = (series) => series.map(({ labels }) => labels.worker).sort();

test('keeps the latest, 5 minutes at 15 s, and 72 hours at 1 h', () => {
  const history = new MetricsHistory();
  const end = 80 * HOUR - 5000;
  for (let now = 0; now <= end; now += 5000) history.record(now, [{ name: 'clock', value: now }]);
  const values = (tier) => history.query(end, tier)[0].points.map(({ value }) => value);
  const steps = (length, step) => Array.from({ length }, (_, i) => end - (length - 1 - i) * step);
  expect(values('latest')).toEqual([end]);
  expect(values('recent')).toEqual(steps(20, 15_000));
  expect(values('history')).toEqual(steps(72, HOUR));
});

test('a series that has ended ages out of each tier in turn', () => {
  const history = new MetricsHistory();
  history.record(0, [cpus('a'), cpus('b')]);
  const seenAt = (now) => {
    history.record(now, [cpus('b')]);
    return TIERS.filter((tier) => workers(history.query(now, tier, 'shoal_')).includes('a'));
  };
  expect([15_000, HOUR, 72 * HOUR].map(seenAt)).toEqual([['recent', 'history'], ['history'], []]);
  expect(history.size).toBe(1);
});

test('ended series make room before live ones', () => {
  const history = new MetricsHistory(3);
  for (let i = 0; i < 9; i++) history.record(i, [cpus(`brief${i}`), cpus('lasting')]);
  expect(workers(history.query(9, 'history'))).toEqual(['brief7', 'brief8', 'lasting']);
});

test('stays bounded and in order whatever comes and goes, and however the clock jumps', () => {
  const step = fc.tuple(fc.integer({ min: -HOUR, max: 3 * HOUR }), fc.array(fc.nat(12)));
  const property = fc.property(fc.array(step, { maxLength: 100, size: 'max' }), (steps) => {
    const history = new MetricsHistory(5);
    let now = 0;
    for (const [jump, ids] of steps) {
      now += jump;
      history.record(
        now,
        ids.map((id) => cpus(String(id))),
      );
      expect(history.size).toBeLessThanOrEqual(5);
      expect(history.query(now, 'latest')).toHaveLength(Math.min(5, new Set(ids).size));
    }
    for (const { points } of history.query(now, 'history')) {
      expect(points).toEqual(points.toSorted((a, b) => a.time - b.time).slice(0, 72));
    }
  });
  fc.assert(property, { seed: 7, numRuns: 30 });
});

test("writes Prometheus text, in which users' text stays text", async () => {
  const grants = { name: 'shoal_grants_total', value: 7, kind: 'counter', help: 'Grants made' };
  const { contentType, text } = await prometheusText([cpus('a"}\n\\', -0.5), grants, cpus('b', 0)]);
  expect(contentType).toContain('version=0.0.4');
  expect(text.split('\n').filter(Boolean)).toEqual([
    '# HELP shoal_cpus shoal_cpus',
    '# TYPE shoal_cpus gauge',
    String.raw`shoal_cpus{worker="a\"}\n\\"} -0.5`,
    'shoal_cpus{worker="b"} 0',
    '# HELP shoal_grants_total Grants made',
    '# TYPE shoal_grants_total counter',
    'shoal_grants_total 7',
  ]);
});
