import { createHash } from 'node:crypto';
import { type Heat, race } from '../harness/race.ts';
import type { Suite } from '../harness/suite.ts';
import { MAIN_CONTENDERS, MAIN_PAIRS, tablesOf } from '../report/comparison.ts';
import type { Cell, OperatorName } from '../workload/cell.ts';

/** An odd number of floats, from 3 to a million, as likely in one power of two as in another. */
function drawCell(seed: number, members: number, operator: OperatorName): Cell {
  const share = createHash('sha256').update(`${seed} ${members} ${operator}`).digest().readUInt32BE() / 2 ** 32;
  return { operator, kind: 'floats', length: Math.floor(2 ** (1 + 19 * share)) | 1 };
}

export const groupSizes: Suite = {
  name: 'group-sizes',
  title: 'Other group sizes, with odd lengths',
  async run(bench) {
    const { seed } = bench.options;
    const heats = [3, 5, 6, 7, 8].map(
      (members): Heat => ({
        members,
        cells: [drawCell(seed, members, 'broadcast'), drawCell(seed, members, 'allReduce')],
      }),
    );
    return {
      method: `One host. The lengths are odd numbers drawn from seed ${seed}; \`--seed\` draws others.`,
      tables: tablesOf(await race(bench, heats, MAIN_CONTENDERS), MAIN_PAIRS),
    };
  },
};
