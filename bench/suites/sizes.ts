import { race } from '../harness/race.ts';
import type { Suite } from '../harness/suite.ts';
import { MAIN_CONTENDERS, MAIN_PAIRS, tablesOf } from '../report/comparison.ts';
import { cellsOf, floats, KiB, MiB } from '../workload/cell.ts';

const CELLS = cellsOf(['broadcast', 'allReduce'], [KiB, 8 * KiB, 256 * KiB, 4 * MiB, 256 * MiB].map(floats));

export const sizes: Suite = {
  name: 'sizes',
  title: 'Other sizes',
  async run(bench) {
    const outcomes = await race(bench, [{ members: 4, cells: CELLS }], MAIN_CONTENDERS);
    return { method: 'Four members on one host.', tables: tablesOf(outcomes, MAIN_PAIRS) };
  },
};
