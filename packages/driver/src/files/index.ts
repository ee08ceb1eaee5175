export type { FileSplit } from './file-split.ts';
export { readCsv } from './read-csv.ts';
export { type JsonLinesOptions, readJsonLines } from './read-json-lines.ts';
export { type ReadOptions, readLines } from './read-lines.ts';
export type { Records } from './records.ts';
export { type SplitOptions, splitFile } from './split-file.ts';
