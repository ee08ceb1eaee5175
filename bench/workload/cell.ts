export const OPERATORS = [
  'broadcast',
  'allReduce',
  'reduce',
  'scatter',
  'gather',
  'allGather',
  'allToAll',
  'reduceScatter',
  'channel',
  'barrier',
] as const;

export type OperatorName = (typeof OPERATORS)[number];

export interface Size {
  kind: 'floats' | 'rows';
  /** Elements in the whole array. An operator that splits or joins it gives each member an equal share. */
  length: number;
}

/** One row of a table: what is called, with what. */
export interface Cell extends Size {
  operator: OperatorName;
}

export const KiB = 2 ** 10;
export const MiB = 2 ** 20;

export function floats(bytes: number): Size {
  return { kind: 'floats', length: Math.ceil(bytes / 4) };
}

export function rows(length: number): Size {
  return { kind: 'rows', length };
}

/** Every size for every operator that can take it. A barrier takes nothing, and so comes once. */
export function cellsOf(operators: readonly OperatorName[], sizes: readonly Size[]): Cell[] {
  return operators.flatMap((operator) =>
    (operator === 'barrier' ? [floats(0)] : sizes)
      .filter(({ kind }) => kind === 'floats' || operator !== 'reduceScatter')
      .map((size) => ({ operator, ...size })),
  );
}

export function describeCell({ operator, kind, length }: Cell): string {
  if (operator === 'barrier') return operator;
  if (kind === 'rows') return `${operator} ${length.toLocaleString('en')} rows`;
  return `${operator} ${describeBytes(length * 4)}`;
}

export function describeBytes(bytes: number): string {
  if (bytes % MiB === 0) return `${bytes / MiB} MiB`;
  if (bytes % 1e6 === 0) return `${bytes / 1e6} MB`;
  return bytes % KiB === 0 ? `${bytes / KiB} KiB` : `${bytes.toLocaleString('en')} B`;
}
