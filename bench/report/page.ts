/** The page of measurements. Each suite's section lies between two comments, so that it can be replaced alone. */
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, cpus, totalmem, type } from 'node:os';
import { dirname, join } from 'node:path';
import { ROOT } from '../harness/commands.ts';
import { find } from '../harness/requirements.ts';
import { type Section, STANDARD_METHOD, type Suite } from '../harness/suite.ts';
import { drawChart } from './chart.ts';
import { renderResults, renderTable, summarize } from './markdown.ts';

export interface Finished {
  suite: Suite;
  section: Section;
  notes: Iterable<string>;
}

function describeMachine(): string {
  const versionOf = (name: string): string =>
    `${name} ${createRequire(ROOT)('./package.json')[name === 'ws' ? 'dependencies' : 'devDependencies'][name]}`;
  const hardware = `${availableParallelism()} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const peers = [find('gloo'), find('mpi'), versionOf('piscina'), versionOf('ws')].filter(Boolean);
  return `${hardware}, ${type()}, Node ${process.versions.node}. Peers: ${peers.join(', ')}.`;
}

function introduction(sections: string): string {
  const { firstWarmUpMs, warmUpMs, sampleMs, samples, budgetMs } = STANDARD_METHOD;
  return `# Measurements

\`npm run bench\` measures Shoal beside its peers and writes this page. [Benchmarking](../internals/benchmarking.md) has its options, and [Performance](../guides/performance.md) says what the figures mean for a job.

${renderTable(summarize(sections))}

## Method

**Machine.** ${describeMachine()} Where members outnumber cores they share them, which changes every contender's times. Trust the ratios more than the times, and expect both to move between runs.

**Timing.** Contenders run in turn and follow one rule. Some suites count their calls or have a method of their own, as their sections say. In the others, calls are made back to back, in batches with a barrier at each end, and a batch takes as long as its slowest member. A cell warms up for ${warmUpMs} ms, or ${firstWarmUpMs} ms if it is the first of its launch. Then come ${samples} batches of about ${sampleMs} ms, or of one call if that is longer. Slow calls get as many batches as fit in ${budgetMs / 1000} s, and at least one. Last, every member checks every element of its result of a call on fresh inputs.

**Reading the tables.** A time is the median batch, ± half the interquartile range; with no ±, it is a single sample. A verdict comes from medians, or from the worst case where its condition says so, and never from a best run. A ratio says how many times as fast Shoal is, and is **bold** where Shoal loses. A dash is a call that the contender lacks or that was not run. Arrays are float32, reductions are sums, and a row is an object of four fields.

| Contender | What runs |
| --- | --- |
| Shoal process, Shoal thread | The built package under that \`isolation\`, with \`borrow\` and \`into\` unless the calls are as written |
| Shoal, copying | The same with no options: inputs are captured and results are new arrays |
| Gloo | \`torch.distributed\`, in place unless the calls are as written |
| MPI TCP, MPI memory | Open MPI over TCP or shared memory, likewise, with its default algorithms |
| MPI picked | Open MPI with the fastest of several algorithms, tried for each cell |
| ws star | One \`ws\` server and its clients, with default masking: binary messages for arrays and JSON for rows |`;
}

function renderSection({ suite, section, notes }: Finished, folder: string): string {
  const chart = `charts/${suite.name}.svg`;
  const parts = [`## ${suite.title}`, section.method, renderResults(section, notes)];
  rmSync(join(folder, chart), { force: true });
  if (section.chart?.series.length) {
    mkdirSync(join(folder, 'charts'), { recursive: true });
    writeFileSync(join(folder, chart), drawChart(suite.title, section.chart));
    parts.splice(2, 0, `![${suite.title}: the ratios of the table below](${chart})`);
  }
  return `<!-- ${suite.name} -->\n${parts.join('\n\n')}\n<!-- /${suite.name} -->`;
}

/** Suites that did not run keep their sections. One that has none gets its heading, which other pages link to. */
export function writePage(path: string, suites: readonly Suite[], finished: readonly Finished[]): void {
  const before = existsSync(path) ? readFileSync(path, 'utf8') : '';
  mkdirSync(dirname(path), { recursive: true });
  const sections = suites
    .map(({ name, title }) => {
      const fresh = finished.find(({ suite }) => suite.name === name);
      if (fresh) return renderSection(fresh, dirname(path));
      const kept = new RegExp(`<!-- ${name} -->.*<!-- /${name} -->`, 's').exec(before)?.[0];
      return kept ?? `## ${title}\n\nNot measured: run \`npm run bench -- ${name} --write\`.`;
    })
    .join('\n\n');
  writeFileSync(path, `${introduction(sections)}\n\n${sections}\n`);
}
