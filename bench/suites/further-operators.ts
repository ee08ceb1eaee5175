import { ISOLATIONS, mpirun, pythonRanks, shoalRun } from '../harness/commands.ts';
import { launchAll, type Sample } from '../harness/counted-launches.ts';
import type { Suite } from '../harness/suite.ts';
import type { FurtherOperator } from '../jobs/further-operators.ts';
import type { Pair } from '../report/comparison.ts';
import { countedTable } from '../report/counted-cells.ts';
import { type CountedCell, drawCellsOf } from '../workload/counted-plan.ts';

const NAMES = [...ISOLATIONS, 'mpi-sm'] as const;
const PAIRS = ISOLATIONS.map((isolation): Pair => [isolation, 'mpi-sm']);
const WITH_ARRAYS: FurtherOperator[] = ['scan', 'exclusiveScan', 'rotatingBroadcast', 'receiveAny'];
/** A split moves no array. */
const NO_SIZE = [{ name: '', bytes: 4, calls: 200 }];

export const furtherOperators: Suite = {
  name: 'further-operators',
  title: 'Scans, roots per call, receiveAny and split',
  async run(bench) {
    const { seed, launches, members: counts = [2] } = bench.options;
    const names = NAMES.filter((name) => bench.wants(name));
    const tables = [];
    for (const members of counts) {
      const commandOf = (name: (typeof NAMES)[number], plan: string): string[] =>
        name === 'mpi-sm'
          ? [...mpirun(members, 'sm'), ...pythonRanks('counted_mpi.py', plan)]
          : shoalRun('bench/jobs/further-operators.ts', name, [plan]);
      const samples: Sample<CountedCell<FurtherOperator>>[] = [];
      for (let next = seed; next < seed + launches; next++) {
        const cells = [...drawCellsOf(WITH_ARRAYS, next, members), ...drawCellsOf(['split'], next, members, NO_SIZE)];
        samples.push(
          ...(await launchAll(bench, { members, style: 'as-written', passes: 1, cells }, next, names, commandOf)),
        );
      }
      tables.push(countedTable(`**As written, ${members} members.**`, samples, PAIRS));
    }
    return {
      method: `Calls as written, counted by the method of [the suite for one host](#one-host) in launches of their own (${launches}, with seeds from ${seed}). They have no target.

| Cell | Shoal | Open MPI |
| --- | --- | --- |
| scan, exclusiveScan | \`scan('sum')\`, \`exclusiveScan('sum')\` | \`Scan\`, \`Exscan\` |
| rotatingBroadcast | Each call names the next member as its \`root\` | \`Bcast\`, likewise |
| receiveAny | Every other member sends one value a call to the first | \`Recv\` from \`ANY_SOURCE\` |
| split | \`split\` into even and odd ranks, and \`leave\`, 200 times. It goes through the driver | \`Split\` and \`Free\` |`,
      tables,
    };
  },
};
