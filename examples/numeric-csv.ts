// Reads a split of a CSV file whose columns are all numbers, for k-means.ts and logistic-regression.ts.
import { type FileSplit, readCsv } from 'shoal';

/** Each row's values, in the order of `columns`. */
export async function readRows(split: FileSplit, columns: readonly string[]): Promise<number[][]> {
  const rows: number[][] = [];
  for await (const row of readCsv(split)) {
    rows.push(
      columns.map((column) => {
        const value = row[column]?.trim() ? Number(row[column]) : Number.NaN;
        if (Number.isFinite(value)) return value;
        throw new Error(`${split.path}: column "${column}" must hold numbers, got ${JSON.stringify(row[column])}`);
      }),
    );
  }
  return rows;
}

export function columnsOf(split: FileSplit): readonly string[] {
  return split.csv?.columns ?? [];
}
