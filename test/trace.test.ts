import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testFolder } from './support/folder.ts';
import { eventually, runWatched } from './support/watching.ts';

/** Each span with the name of its track. */
function spansIn(path: string) {
  const { traceEvents } = JSON.parse(readFileSync(path, 'utf8'));
  const tracks = new Map(
    traceEvents.filter(({ name }) => name === 'thread_name').map(({ tid, args }) => [tid, args.name]),
  );
  return traceEvents.filter(({ ph }) => ph === 'X').map((span) => ({ ...span, track: tracks.get(span.tid) }));
}

test('each call is a span on a track of its task, on one clock, also in a job that fails', async () => {
  const path = join(testFolder(), 'trace.json');
  // Enough for calls to pause while the driver writes.
  const rounds = 3000;
  const plan = { groups: [{ name: 'a "b"', size: 2, floats: 10 }], rounds, fail: true };
  expect((await runWatched(plan, ['--trace', path, '--isolation', 'process']).outcome).code).toBe(1);
  const spans = spansIn(path);
  const of = (rank: number, name: string) =>
    spans.filter((span) => span.name === name && span.track.startsWith(`a "b"-${rank}`));

  for (const [rank, name] of [
    [0, 'weights'],
    [1, 'weights'],
    [0, 'gradient'],
    [1, 'gradient'],
  ] as const) {
    expect(of(rank, name).map(({ args }) => args.round)).toEqual([...Array(rounds).keys()]);
  }
  expect(of(0, 'weights')[7]).toMatchObject({
    cat: 'broadcast',
    args: { group: 'a "b"', sentBytes: 80, receivedBytes: 0 },
  });
  expect(of(1, 'weights')[7].args).toMatchObject({ sentBytes: 0, receivedBytes: 80 });
  expect(of(0, 'notes')).toMatchObject([{ args: { to: 'a "b"-1', sentBytes: 100 } }]);
  expect(spans.filter(({ dur, args }) => !(args.waitedUs >= 0 && args.waitedUs <= dur))).toEqual([]);
  expect(spans.some(({ args }) => args.waitedUs > 0)).toBe(true);

  const sends = of(0, 'weights');
  expect(of(1, 'weights').filter(({ ts, dur }, round) => ts + dur < sends[round].ts)).toEqual([]);
  // Viewers drop spans that overlap on a track.
  const ends = new Map();
  const overlapping = spans.filter(
    ({ tid, ts, dur }) => [ts < (ends.get(tid) ?? 0) - 1e-4, ends.set(tid, ts + dur)][0],
  );
  expect(overlapping).toEqual([]);
});

test('a trace is whole after Ctrl-C, with the calls that were cut short, also with a driver apart', async () => {
  const path = join(testFolder(), 'trace.json');
  const flags = ['--trace', path, '--isolation', 'thread', '--restarts', '1'];
  const { child, outcome, says } = runWatched({ groups: [{ name: 'g', size: 2, stuck: 1 }] }, flags, {
    STALL_MS: '100',
  });
  await says(/no progress/);
  await eventually(async () => expect(readFileSync(path, 'utf8')).toMatch(/"g-1".*\]\}\n$/s));
  child.kill('SIGINT');
  expect((await outcome).code).toBe(130);
  expect(spansIn(path)).toContainEqual(
    expect.objectContaining({ name: 'gradient', args: expect.objectContaining({ failed: true }) }),
  );
});

test('a trace never replaces a file of another kind', async () => {
  const path = join(testFolder({ 'data.json': '{"precious":1}' }), 'data.json');
  expect(await runWatched({ groups: [] }, ['--trace', path]).outcome).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is not a trace'),
  });
  expect(readFileSync(path, 'utf8')).toBe('{"precious":1}');
});
