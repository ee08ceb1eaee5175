/** A section as Markdown, which also reads well in a terminal. */
import { type Check, type Section, TARGETS, type Table } from '../harness/suite.ts';
import { figure } from './figures.ts';

type Verdict = 'met' | 'missed' | 'not measured';

export function renderTable({ caption, head, rows }: Table): string {
  const widths = head.map((title, column) => Math.max(3, title.length, ...rows.map((row) => row[column].length)));
  const line = (cells: string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  const lines = [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
  return caption ? `${caption}\n\n${lines}` : lines;
}

function verdictOf({ value, goal }: Check): Verdict {
  if (Number.isNaN(value)) return 'not measured';
  return ('atLeast' in goal ? value >= goal.atLeast : value <= goal.atMost) ? 'met' : 'missed';
}

function checkRow(check: Check): string[] {
  const { target, what, value, goal, unit = '×' } = check;
  const [sign, limit] = 'atLeast' in goal ? ['≥', goal.atLeast] : ['≤', goal.atMost];
  // Rounding must not make a near miss look like the goal itself.
  const digits = value !== limit && figure(value) === figure(limit) ? 5 : 3;
  return [target, what, figure(value, unit, digits), `${sign} ${limit}${unit}`, verdictOf(check)];
}

export function renderResults({ tables, checks = [] }: Section, notes: Iterable<string>): string {
  const verdicts = { head: ['Target', 'Condition', 'Measured', 'Goal', 'Verdict'], rows: checks.map(checkRow) };
  const filled = [verdicts, ...tables].filter(({ rows }) => rows.length > 0);
  return [...filled.map(renderTable), ...[...notes].map((note) => `> ${note}`)].join('\n\n');
}

/** Reads the verdicts back from rendered sections, so that sections of earlier runs count too. */
export function summarize(sections: string): Table {
  const checks = [...sections.matchAll(/^\| ([A-Z]\d+) .*\| (met|missed|not measured) *\|$/gm)];
  const rows = Object.entries(TARGETS).map(([target, title]) => {
    const verdicts = checks.filter((check) => check[1] === target).map((check) => check[2]);
    const met = verdicts.filter((verdict) => verdict === 'met').length;
    const isMet = met > 0 && met === verdicts.length;
    const verdict = verdicts.includes('missed') ? 'missed' : isMet ? 'met' : 'not measured';
    return [target, title, verdict, verdicts.length > 0 ? `${met} of ${verdicts.length}` : ''];
  });
  return { head: ['Target', 'Case', 'Verdict', 'Conditions met'], rows };
}
