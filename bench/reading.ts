import { deepStrictEqual, ok } from 'node:assert';
import { execFile } from 'node:child_process';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { matchesLocation } from '../packages/base/src/location.ts';
import type { FileSplit } from '../packages/data/src/files/file-split.ts';
import { readCsv } from '../packages/data/src/files/read-csv.ts';
import { readJsonLines } from '../packages/data/src/files/read-json-lines.ts';
import { readLines } from '../packages/data/src/files/read-lines.ts';
import { splitFile } from '../packages/data/src/files/split-file.ts';
import { assignPartitions, type Partition } from '../packages/data/src/placement/assign-partitions.ts';

type Format = 'lines' | 'jsonl' | 'csv';

interface Tally {
  records: number;
  sum: number;
}

export interface ReadingResult {
  format: string;
  megabytes: number;
  seconds: number;
  peakMemoryMb: number;
}

const SCRIPT = fileURLToPath(import.meta.url);
const RECORDS_A_BLOCK = 10_000;

function recordText(format: Format, id: number): string {
  const [x, y] = [Math.sin(id).toFixed(6), Math.cos(id).toFixed(6)];
  const city = id % 50 === 0 ? 'Zürich' : 'Lisbon';
  if (format === 'lines') return `${id} GET /catalogue/items/${x}/${y} from ${city} took 12 ms\n`;
  if (format === 'jsonl') return `{"id":${id},"x":${x},"y":${y},"city":"${city}","note":"nothing to report"}\n`;
  return `${id},${x},${y},${city},${id % 10 === 0 ? '"late, and said\n""sorry"""' : 'nothing to report'}\n`;
}

async function generate(path: string, format: Format, megabytes: number): Promise<Tally> {
  const block = Buffer.from(Array.from({ length: RECORDS_A_BLOCK }, (_, id) => recordText(format, id)).join(''));
  const blocks = Math.ceil((megabytes * 1e6) / block.length);
  const file = await open(path, 'w');
  try {
    if (format === 'csv') await file.writeFile('id,x,y,city,note\n');
    for (let i = 0; i < blocks; i++) await file.writeFile(block);
    await file.sync();
  } finally {
    await file.close();
  }
  return { records: blocks * RECORDS_A_BLOCK, sum: (blocks * RECORDS_A_BLOCK * (RECORDS_A_BLOCK - 1)) / 2 };
}

async function tallySplit(split: FileSplit, format: Format, tally: Tally): Promise<void> {
  const count = (id: number): void => {
    tally.records++;
    tally.sum += id;
  };
  if (format === 'lines') for await (const line of readLines(split)) count(Number.parseInt(line, 10));
  else if (format === 'csv') for await (const { id } of readCsv(split)) count(Number(id));
  else for await (const { id } of readJsonLines<{ id: number }>(split)) count(id);
}

/** Splits a file in eight and reads the splits in turn, a record at a time. */
async function readAndReport(path: string, format: Format): Promise<void> {
  const tally = { records: 0, sum: 0 };
  const began = performance.now();
  for (const { spec } of await splitFile(path, { count: 8, format })) await tallySplit(spec, format, tally);
  const seconds = (performance.now() - began) / 1000;
  console.log(JSON.stringify({ tally, seconds, peakMemoryMb: process.resourceUsage().maxRSS / 1024 }));
}

/** Each file is read by a fresh process, whose peak resident memory includes Node and the TypeScript loader. */
export async function measureReading(sizes: readonly number[]): Promise<ReadingResult[]> {
  const results: ReadingResult[] = [];
  const folder = await mkdtemp(join(tmpdir(), 'shoal-reading-'));
  try {
    for (const format of ['lines', 'jsonl', 'csv'] as const) {
      for (const megabytes of sizes) {
        const path = join(folder, 'records');
        const expected = await generate(path, format, megabytes);
        const command = ['--conditions=shoal-source', '--import', import.meta.resolve('tsx'), SCRIPT, path, format];
        const { stdout } = await promisify(execFile)(process.execPath, command);
        const { tally, seconds, peakMemoryMb } = JSON.parse(stdout);
        deepStrictEqual(tally, expected);
        results.push({ format, megabytes, seconds, peakMemoryMb });
      }
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  return results;
}

/** Places 100,000 partitions on 1,000 evaluators, once for each kind of constraint. */
export function measurePlacement(): { name: string; milliseconds: number }[] {
  let seed = 1;
  const below = (limit: number): number => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  const rack = (host: number): string => `/dc${host % 4}/room${host % 20}/rack${host % 100}`;
  const evaluators = Array.from({ length: 1000 }, (_, i) => ({ host: `host${i}`, location: rack(i) }));
  const pattern = (host: number): string =>
    [
      ...rack(host)
        .split('/')
        .slice(0, 1 + below(4)),
      '*',
    ].join('/');
  const copies = (first: number, among: number): string[] => [first, below(among), below(among)].map((i) => `host${i}`);
  const cases: Record<string, (host: number) => Omit<Partition<number>, 'spec'>> = {
    'no constraints': () => ({}),
    'patterns and sizes': (host) => ({ location: pattern(host), size: 1 + below(1e6) }),
    'three copies each': (host) => ({ hosts: copies(host, 1000) }),
    'copies on a tenth of the hosts': (host) => ({ hosts: copies(host % 100, 100), size: 1 + below(1e6) }),
    'patterns, copies and sizes': (host) => ({
      location: pattern(host),
      hosts: copies(host, 1000),
      size: 1 + below(1e6),
    }),
  };
  return Object.entries(cases).map(([name, constraints]) => {
    const partitions = Array.from({ length: 100_000 }, (_, spec) => ({ spec, ...constraints(below(1000)) }));
    const began = performance.now();
    const assignment = assignPartitions(partitions, evaluators);
    const milliseconds = performance.now() - began;
    ok(partitions.every(({ location = '*' }, i) => matchesLocation(location, evaluators[assignment[i]].location)));
    return { name, milliseconds };
  });
}

if (process.argv[1] === SCRIPT) {
  const [path, format] = process.argv.slice(2);
  await readAndReport(path, format as Format);
}
