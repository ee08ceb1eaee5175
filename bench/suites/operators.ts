import { race } from '../harness/race.ts';
import type { Suite } from '../harness/suite.ts';
import { chartOf, MAIN_CONTENDERS, MAIN_PAIRS, tablesOf } from '../report/comparison.ts';
import { cellsOf, floats, MiB, OPERATORS, rows } from '../workload/cell.ts';

const OTHERS = OPERATORS.filter((operator) => operator !== 'broadcast' && operator !== 'allReduce');
const CELLS = [...cellsOf(OTHERS, [floats(32), floats(MiB), rows(1000)]), ...cellsOf(['allReduce'], [rows(1000)])];

export const operators: Suite = {
  name: 'operators',
  title: 'The other operators',
  async run(bench) {
    const outcomes = await race(bench, [{ members: 4, cells: CELLS }], MAIN_CONTENDERS);
    return {
      method:
        'Four members on one host. The size is that of the whole array, of which scatter, gather, allGather, ' +
        'allToAll and reduceScatter give each member a quarter. Rows are reduced by concatenation. A channel call is ' +
        "a round trip within each of two pairs. Shoal's gather, allGather and allToAll return new arrays, where the " +
        'peers fill one.',
      tables: tablesOf(outcomes, MAIN_PAIRS),
      chart: chartOf(outcomes, MAIN_PAIRS),
    };
  },
};
