/** What a suite is. To add one, write a file in suites/ and list it in suites/index.ts. */
import type { Method } from '../workload/timing.ts';
import type { Bench } from './bench.ts';

export interface Suite {
  /** Its name on the command line. */
  name: string;
  /** Its heading in docs/reference/measurements.md. */
  title: string;
  run(bench: Bench): Promise<Section>;
}

export interface Section {
  /** What was measured and how, in Markdown. */
  method: string;
  tables: Table[];
  checks?: Check[];
  chart?: Chart;
}

export interface Table {
  caption?: string;
  head: string[];
  rows: string[][];
}

/** A ratio for each row and series. NaN is a gap. */
export interface Chart {
  rows: string[];
  series: { name: string; ratios: number[] }[];
}

export const TARGETS = {
  S1: 'One host, as written',
  S2: 'One host, in place',
  S3: 'Solvers',
  N1: 'Fast links',
  N2: 'Every operator across hosts',
  N3: 'Two sites',
  N4: 'Wide groups, simulated',
  R1: 'Reduction of a record',
  C1: 'The codec alone',
  P1: 'Broadcast across hosts',
  P2: 'allReduce across hosts',
  P5: 'Broadcast of row objects',
  P6: 'Codec',
  P7: 'Start-up',
  P8: 'Task overhead',
  P9: 'Memory',
  P10: 'Growth',
  P11: 'Recovery',
  P12: 'Cluster',
  P13: 'Data sets',
  H1: 'Cost of a checkpoint',
  H2: 'Recovery of a spawn',
};

/** One condition of a target. A target is met when all its checks are. */
export interface Check {
  target: keyof typeof TARGETS;
  what: string;
  /** NaN if it was not measured. */
  value: number;
  /** Follows each number. Default '×'. */
  unit?: string;
  goal: { atLeast: number } | { atMost: number };
}

export const STANDARD_METHOD: Method = { firstWarmUpMs: 500, warmUpMs: 100, sampleMs: 25, samples: 5, budgetMs: 2000 };
export const QUICK_METHOD: Method = { firstWarmUpMs: 300, warmUpMs: 60, sampleMs: 15, samples: 3, budgetMs: 300 };
