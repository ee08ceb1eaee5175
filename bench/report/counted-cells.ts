import { CONTENDERS, type ContenderName } from '../harness/contenders.ts';
import { microsOver, type Sample, speedUpOver } from '../harness/counted-launches.ts';
import type { Table } from '../harness/suite.ts';
import type { Pair } from './comparison.ts';
import { ABSENT, figure, ratioFigure } from './figures.ts';

type LabelledSample = Sample<{ operator: string; sizeClass: string; bytesPerMember: number }>;

/** A row for each cell of counted calls, by operator and then by size, and a last one with the ratios' means. */
export function countedTable(
  caption: string,
  samples: readonly LabelledSample[],
  pairs: readonly Pair[],
  others: readonly ContenderName[] = [],
): Table {
  const hasRun = (name: ContenderName): boolean => samples.some(({ micros }) => micros[name] !== undefined);
  const names = [...new Set([...pairs.map(([ours]) => ours), ...pairs.map(([, theirs]) => theirs), ...others])].filter(
    hasRun,
  );
  const compared = pairs.filter((pair) => pair.every(hasRun));
  const ratiosOf = (some: readonly LabelledSample[]): string[] =>
    compared.map((pair) => ratioFigure(speedUpOver(some, ...pair)));
  const labelOf = ({ cell }: LabelledSample): string => `${cell.operator} ${cell.sizeClass}`.trim();
  const sorted = samples.toSorted(
    ({ cell: a }, { cell: b }) => a.operator.localeCompare(b.operator) || a.bytesPerMember - b.bytesPerMember,
  );
  const rows = [...new Set(sorted.map(labelOf))].map((label) => {
    const launches = samples.filter((sample) => labelOf(sample) === label);
    return [label, ...names.map((name) => figure(microsOver(launches, name))), ...ratiosOf(launches)];
  });
  const titleOf = (name: ContenderName): string => CONTENDERS[name].title;
  return {
    caption,
    head: [
      'µs a call',
      ...names.map(titleOf),
      ...compared.map(([ours, theirs]) => `${titleOf(ours).replace('Shoal ', '')} vs ${titleOf(theirs)}`),
    ],
    rows: [...rows, ['Geometric mean', ...names.map(() => ABSENT), ...ratiosOf(samples)]],
  };
}
