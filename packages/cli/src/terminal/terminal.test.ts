import type { GroupStatus, JobStatus } from '@shoal/status';
import { expect, test } from 'vitest';
import { liveView } from './live-view.ts';
import { ProgressLines } from './progress-lines.ts';

const TRAFFIC = { rounds: 1200, bytes: 2 ** 30, roundsPerSecond: 40, bytesPerSecond: 3.5 * 2 ** 20 };

function statusWith(groups: Partial<GroupStatus>[]): JobStatus {
  const usual = { ...TRAFFIC, name: 'g', state: 'running', size: 4, filled: 4, members: [], operators: [] } as const;
  return {
    ...TRAFFIC,
    elapsedMs: 75_000,
    final: false,
    evaluators: { ready: 6, starting: 0, peak: 6 },
    tasks: { running: 6, completed: 0, failed: 1, stopped: 0 },
    losses: [],
    hosts: [],
    groups: groups.map((group, id) => ({ ...usual, id, ...group })),
    moreGroups: 0,
    forgottenGroups: 0,
    history: [],
  };
}

test('the live view says what each group does and what holds it up', () => {
  const place = { who: 'a and b', ms: 12_000, text: 'for Group1 to start' };
  const wait = { ...place, stalled: true, waiting: [], blockers: [], places: [place] };
  const status = statusWith([
    { name: 'Group1', state: 'filling', filled: 2, rounds: 0, bytes: 0, wait },
    { name: 'a\nb\x1b', straggler: 'slow\r' },
  ]);
  expect(liveView(status, { columns: 80, rows: 24, colour: false }).map((line) => line.trimEnd())).toEqual([
    'shoal 1 min 15 s  6 evaluators, 6 tasks running, 1 failed',
    '  Group1 2/4    ■■■■···· filling',
    '    stalled: waiting 12 s for Group1 to start',
    '  a\\nb\\x1b 4/4  ■■■■■■■■ running  1,200 rounds (40/s), 3.5 MiB/s',
    '    straggler: slow\\x0d',
  ]);
});

test('the live view fits a small terminal, and counts what it leaves out', () => {
  const lines = liveView(statusWith(Array(30).fill({ name: 'x'.repeat(200) })), {
    columns: 30,
    rows: 5,
    colour: false,
  });
  expect(lines).toHaveLength(5);
  expect(lines.filter(({ length }) => length >= 30)).toEqual([]);
  expect(lines.at(-1)).toBe('  and 27 more groups');
});

test('a job gets no line in its first second, and then one for where it stands', () => {
  const progress = new ProgressLines();
  const lineAt = (elapsedMs: number) => progress.lineFor({ ...statusWith([{}]), elapsedMs }, elapsedMs);
  expect([0, 500, 999].map(lineAt)).toEqual([undefined, undefined, undefined]);
  expect(lineAt(1000)).toContain('g 4/4 running');
});

test('an hour of constant change makes about a line a minute', () => {
  const progress = new ProgressLines();
  const lines = Array.from({ length: 7200 }, (_, tick) =>
    progress.lineFor(statusWith([{ filled: 1 + (tick % 4) }]), 500 * tick),
  ).filter(Boolean);
  expect(lines.length).toBeGreaterThan(60);
  expect(lines.length).toBeLessThan(75);
});
