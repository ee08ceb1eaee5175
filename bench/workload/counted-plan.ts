/** The cells of the headline method. Its operators, counts and warm-up are fixed: a miss is reported, not tuned away. */
import { createHash } from 'node:crypto';
import { OPERATORS, type OperatorName, type Size } from './cell.ts';

export const STYLES = ['as-written', 'in-place'] as const;
export type Style = (typeof STYLES)[number];

export type ArrayOperator = Exclude<OperatorName, 'barrier'>;
export const ARRAY_OPERATORS = OPERATORS.filter((operator) => operator !== 'barrier');

export const SIZE_CLASSES = [
  { name: '10 B', bytes: 10, calls: 2000 },
  { name: '3 KB', bytes: 3000, calls: 2000 },
  { name: '150 KB', bytes: 150_000, calls: 200 },
  { name: '4 MB', bytes: 4_000_000, calls: 20 },
];

export const WITH_SHARES: string[] = ['scatter', 'gather', 'reduceScatter', 'allGather', 'allToAll'];

export interface CountedCell<Operator extends string = ArrayOperator> extends Size {
  operator: Operator;
  sizeClass: string;
  bytesPerMember: number;
  warmUpCalls: number;
  calls: number;
}

/** What a launch is asked to do. It answers with one line of JSON: a `MemberTimes` for each member. */
export interface CountedPlan<Cell = CountedCell> {
  members: number;
  style: Style;
  /** How many times the launch goes through its cells. */
  passes: number;
  cells: Cell[];
  acrossHosts?: boolean;
}

/** Microseconds a call, by pass and then by cell. */
export type MemberTimes = number[][];

/** Uniform in [0, 1), and the same for the same key. */
function draw(...key: (string | number)[]): number {
  return createHash('sha256').update(key.join(' ')).digest().readUInt32BE() / 2 ** 32;
}

/** Every operator in every size class, in a drawn order. A size is log-uniform from half to twice that of its class. */
export function drawCells(seed: number, members: number): CountedCell[] {
  return drawCellsOf(ARRAY_OPERATORS, seed, members);
}

export function drawCellsOf<Operator extends string>(
  operators: readonly Operator[],
  seed: number,
  members: number,
  sizeClasses = SIZE_CLASSES,
): CountedCell<Operator>[] {
  const cells = operators.flatMap((operator) =>
    sizeClasses.map(({ name, bytes, calls }): CountedCell<Operator> => {
      const share = Math.round((bytes / 4) * 2 ** (2 * draw('size', seed, operator, name) - 1));
      return {
        operator,
        kind: 'floats',
        length: WITH_SHARES.includes(operator) ? share * members : share,
        sizeClass: name,
        bytesPerMember: share * 4,
        warmUpCalls: calls / 10,
        calls,
      };
    }),
  );
  const place = ({ operator, sizeClass }: CountedCell<Operator>): number => draw('order', seed, operator, sizeClass);
  return cells.sort((a, b) => place(a) - place(b));
}
