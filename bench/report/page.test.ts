import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writePage } from './page.ts';

const suites = ['first', 'second'].map((name) => ({ name, title: name }));

function finished(index, method, values) {
  const checks = values.map((value) => ({ target: `P${index + 1}`, what: 'speed', value, goal: { atLeast: 2 } }));
  return { suite: suites[index], section: { method, tables: [], checks }, notes: [] };
}

test('a suite replaces only its own section, and a target needs all its conditions', () => {
  const folder = mkdtempSync(join(tmpdir(), 'shoal-page-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'measurements.md');
  const verdicts = () =>
    [...readFileSync(path, 'utf8').matchAll(/^\| P[12] .*\| ([a-z ]+?) *\| \d of/gm)].map((row) => row[1]);

  writePage(path, suites, [finished(0, 'Old text.', [3])]);
  expect(readFileSync(path, 'utf8')).toContain('## second\n\nNot measured');

  writePage(path, suites, [finished(0, 'Old text.', [3, 1.99]), finished(1, 'Kept text.', [3, Number.NaN])]);
  expect(verdicts()).toEqual(['missed', 'not measured']);

  writePage(path, suites, [finished(0, 'New text.', [3, 2])]);
  expect(verdicts()).toEqual(['met', 'not measured']);
  expect(readFileSync(path, 'utf8').match(/\w+ text\./g)).toEqual(['New text.', 'Kept text.']);
});
