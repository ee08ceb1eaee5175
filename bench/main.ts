// `npm run bench`. Results go to stdout and progress to stderr. It fails if a launch fails, not if a target is missed.
import { delimiter, join } from 'node:path';
import { Bench } from './harness/bench.ts';
import { ROOT } from './harness/commands.ts';
import { parseOptions } from './harness/options.ts';
import type { Section } from './harness/suite.ts';
import { renderResults, renderTable, summarize } from './report/markdown.ts';
import { type Finished, writePage } from './report/page.ts';
import { SUITES } from './suites/index.ts';

if (process.env.BENCH_PEERS) process.env.PATH = `${process.env.BENCH_PEERS}${delimiter}${process.env.PATH}`;

const options = parseOptions(
  SUITES.map(({ name }) => name),
  join(ROOT, 'docs/reference/measurements.md'),
);
const finished: Finished[] = [];
let printed = '';

for (const suite of SUITES.filter(({ name }) => options.suites.includes(name))) {
  console.log(`## ${suite.title}\n`);
  const start = performance.now();
  const bench = new Bench(options);
  const section = await suite.run(bench).catch((error): Section => {
    bench.fail('The suite failed', error);
    return { method: '', tables: [] };
  });
  // Conditions that were not measured would crowd a partial run's output, but they count in the summary.
  const checks = section.checks?.filter(({ value }) => !Number.isNaN(value));
  console.log(`\n${renderResults({ ...section, checks }, bench.notes)}\n`);
  console.error(`  ${suite.name} took ${Math.round((performance.now() - start) / 1000)} s\n`);
  printed += `${renderResults(section, bench.notes)}\n`;
  finished.push({ suite, section, notes: bench.notes });
  if (bench.hasFailed) process.exitCode = 1;
}

const summary = summarize(printed);
const rows = summary.rows.filter((row) => row.at(-1));
if (rows.length > 0) console.log(`## Targets\n\n${renderTable({ ...summary, rows })}`);
if (options.page) {
  writePage(options.page, SUITES, finished);
  console.error(`\nWrote ${options.page}`);
}
