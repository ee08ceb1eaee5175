import { isDeepStrictEqual } from 'node:util';
import { ISOLATIONS, mca, mpirun, shoalRun } from '../harness/commands.ts';
import { median } from '../harness/statistics.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { timeFigure } from '../report/figures.ts';

/** By default Open MPI looks for devices and components that one broadcast on one host cannot use. */
const LEAN_MPI = [
  ...['env', 'HWLOC_COMPONENTS=-pci,-linuxio,-opencl,-gl'],
  ...mpirun(4, 'sm'),
  ...mca({ coll: 'basic,libnbc,self,tuned', osc: 'sm', accelerator: 'null' }),
];

export const startUp: Suite = {
  name: 'start-up',
  title: 'Start-up',
  async run(bench) {
    const shoal = ISOLATIONS.filter((isolation) => bench.wants(isolation)).map((isolation) => ({
      title: `Shoal ${isolation}`,
      command: shoalRun('examples/two-groups.ts', isolation),
      expected: Array(4).fill('Hello'),
    }));
    const flags = { 'mpirun, shared memory only': mpirun(4, 'sm'), 'mpirun, fewest components': LEAN_MPI };
    const peers = Object.entries(bench.wants('mpi-sm') && bench.has('mpi') ? flags : {}).map(([title, words]) => ({
      title,
      command: [...words, 'python3', 'bench/peers/hello.py'],
      expected: 'Hello',
    }));
    const entrants = [...shoal, ...peers];
    const samples = Object.fromEntries(entrants.map(({ title }): [string, number[]] => [title, []]));
    const passes = bench.method.samples * bench.options.runs;
    for (let pass = 0; pass <= passes; pass++) {
      for (const { title, command, expected } of entrants) {
        const launch = await bench.launch(title, command);
        if (!launch) continue;
        if (!isDeepStrictEqual(launch.value, expected)) bench.fail(`${title} gave a wrong result`, launch.value);
        else if (pass > 0) samples[title].push(launch.micros);
      }
    }
    const fastestPeer = Math.min(...Object.keys(flags).map((title) => median(samples[title])));
    return {
      method:
        'From command to exit: `shoal run examples/two-groups.ts` beside `mpirun -n 4` with one Python broadcast. ' +
        `They take turns, ${passes} times after one run that fills the caches. Open MPI's default start-up probes ` +
        'for networks, so it is given flags that skip this, and its faster set counts.',
      tables: [
        { head: ['Command', 'ms'], rows: entrants.map(({ title }) => [title, timeFigure(samples[title], 'ms')]) },
      ],
      checks: ISOLATIONS.map(
        (isolation): Check => ({
          target: 'P7',
          what: `${isolation}, time over mpirun's`,
          value: median(samples[`Shoal ${isolation}`]) / fastestPeer,
          goal: { atMost: isolation === 'process' ? 1.5 : 1 },
        }),
      ),
    };
  },
};
