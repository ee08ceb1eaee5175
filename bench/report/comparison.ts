/** The tables and the chart of a race. */
import { CONTENDERS, type ContenderName } from '../harness/contenders.ts';
import { type Outcome, speedUp } from '../harness/race.ts';
import { geometricMean } from '../harness/statistics.ts';
import type { Chart, Table } from '../harness/suite.ts';
import { describeCell } from '../workload/cell.ts';
import { ratioFigure, timeFigure } from './figures.ts';

export type Pair = [ours: ContenderName, theirs: ContenderName];

/** More columns than this are hard to read, so the ratios get a table of their own. */
const MOST_COLUMNS = 8;

function labelsOf(outcomes: readonly Outcome[]): string[] {
  const isMixed = outcomes.some(({ heat }) => heat.members !== outcomes[0].heat.members);
  return outcomes.map(({ heat, cell }) => {
    if (heat.megabits) return `${describeCell(cell)}, ${heat.members} hosts`;
    return isMixed ? `${describeCell(cell)}, ${heat.members} members` : describeCell(cell);
  });
}

export function chartOf(outcomes: readonly Outcome[], pairs: readonly Pair[]): Chart {
  const series = pairs.map(([ours, theirs]) => ({
    name: `${CONTENDERS[ours].title.replace('Shoal ', '')} vs ${CONTENDERS[theirs].title}`,
    ratios: outcomes.map((outcome) => speedUp(outcome, ours, theirs)),
  }));
  return { rows: labelsOf(outcomes), series: series.filter(({ ratios }) => ratios.some(Number.isFinite)) };
}

export function tablesOf(outcomes: readonly Outcome[], pairs: readonly Pair[], unit: 'µs' | 'ms' = 'µs'): Table[] {
  const { rows: labels, series } = chartOf(outcomes, pairs);
  const names = (Object.keys(CONTENDERS) as ContenderName[]).filter((name) =>
    outcomes.some(({ timings }) => timings[name]),
  );
  if (names.length === 0) return [];
  const times = names.map((name) => [
    CONTENDERS[name].title,
    ...outcomes.map(({ timings: { [name]: timing } }) => {
      const time = timeFigure(timing?.samples, unit);
      return timing?.choice ? `${time} (${timing.choice})` : time;
    }),
    '',
  ]);
  const speeds = series.map(({ name, ratios }) => [
    name,
    ...[...ratios, geometricMean(ratios.filter(Number.isFinite))].map(ratioFigure),
  ]);
  const table = (corner: string, columns: string[][], rows: string[]): Table => ({
    head: [corner, ...columns.map(([title]) => title)],
    rows: rows.map((label, row) => [label, ...columns.map((column) => column[row + 1])]),
  });
  const withMean = speeds.length > 0 ? [...labels, 'Geometric mean'] : labels;
  if (times.length + speeds.length <= MOST_COLUMNS) return [table(`${unit} a call`, [...times, ...speeds], withMean)];
  return [table(`${unit} a call`, times, labels), table('Times as fast', speeds, withMean)];
}
