import type { Bench } from '../harness/bench.ts';
import { hostNames, type Isolation, onTestHosts, shoalRun } from '../harness/commands.ts';
import { median } from '../harness/statistics.ts';
import type { Check, Suite } from '../harness/suite.ts';
import type { Costs } from '../jobs/checkpoints.ts';
import { figure, timeFigure } from '../report/figures.ts';
import { KiB, MiB } from '../workload/cell.ts';

interface Setting {
  title: string;
  isolation: Isolation;
  members: number;
  sizes: number[];
  megabits?: number;
}

const JOB = 'bench/jobs/checkpoints.ts';
const SIZES = [KiB, 64 * KiB, MiB, 16 * MiB, 64 * MiB];
const RECOVERY = { members: 4, bytes: 16 * MiB };
const SETTINGS: Setting[] = [
  { title: '2 processes', isolation: 'process', members: 2, sizes: SIZES },
  { title: '2 threads', isolation: 'thread', members: 2, sizes: SIZES },
  { title: '4 processes', isolation: 'process', members: RECOVERY.members, sizes: SIZES },
  { title: '4 hosts', isolation: 'process', members: 4, sizes: SIZES.slice(0, -1), megabits: 1000 },
];

const describeSize = (bytes: number): string => (bytes < MiB ? `${bytes / KiB} KiB` : `${bytes / MiB} MiB`);

async function measure(
  bench: Bench,
  { title, isolation, members, sizes, megabits }: Setting,
): Promise<Partial<Costs>[]> {
  if (megabits && !bench.has('root')) return [];
  const args = [members, sizes, bench.method].map((arg) => JSON.stringify(arg));
  const run = shoalRun(JOB, isolation, args, megabits ? ['--hosts', hostNames(members), '--launcher', 'on'] : []);
  return (await bench.launch<Costs[]>(title, megabits ? onTestHosts(members, megabits, run) : run))?.value ?? [];
}

export const checkpoints: Suite = {
  name: 'checkpoints',
  title: 'Checkpoints',
  async run(bench) {
    const cells: (Partial<Costs> & { setting: Setting; bytes: number; ratio: number })[] = [];
    for (const setting of SETTINGS) {
      const found = await measure(bench, setting);
      for (const [index, bytes] of setting.sizes.entries()) {
        const costs = found[index] ?? {};
        cells.push({ ...costs, setting, bytes, ratio: median(costs.checkpoint) / median(costs.send) });
      }
    }
    const kills = 2 * bench.method.samples;
    const args = [RECOVERY.members, [RECOVERY.bytes], bench.method, kills].map((arg) => JSON.stringify(arg));
    const recoveries = (await bench.launch<number[]>('Recoveries', shoalRun(JOB, 'process', args)))?.value;
    const send = cells.find(
      ({ setting, bytes }) => setting.members === RECOVERY.members && bytes === RECOVERY.bytes,
    )?.send;
    const worstMs = Math.max(...(recoveries ?? [Number.NaN])) / 1000;

    const costChecks = SETTINGS.flatMap((setting) =>
      [false, true].map((isLarge): Check => {
        const chosen = cells.filter((cell) => cell.setting === setting && cell.bytes >= MiB === isLarge);
        const what = `${setting.title}, ${isLarge ? 'from' : 'under'} 1 MiB, the worst checkpoint against one send`;
        return { target: 'H1', what, value: Math.max(...chosen.map(({ ratio }) => ratio)), goal: { atMost: 2 } };
      }),
    );
    return {
      method:
        'A state is a record with one Float64Array, and all calls are as written. One send is half of a round trip on a ' +
        'channel between two members, while the others wait. A checkpoint moves a state for every member, so the table ' +
        'also has the time in which all send theirs to the next at once. The hosts have links of 1,000 Mbit/s. ' +
        `Last, one of ${RECOVERY.members} processes with ${describeSize(RECOVERY.bytes)} each gets SIGKILL ${kills} times, ` +
        'and the time runs until `restore` has resolved on all. A lower ratio is better here.',
      tables: [
        {
          head: ['Members', 'State', 'Checkpoint µs', 'One send µs', 'Ratio', 'All send µs', 'Ratio'],
          rows: cells.map(({ setting, bytes, checkpoint, send, shift, ratio }) => [
            setting.title,
            describeSize(bytes),
            timeFigure(checkpoint),
            timeFigure(send),
            figure(ratio, '×'),
            timeFigure(shift),
            figure(median(checkpoint) / median(shift), '×'),
          ]),
        },
        {
          head: ['From and to', 'Median ms', 'Worst ms'],
          rows: [['Kill of a member to every state restored', timeFigure(recoveries, 'ms'), figure(worstMs)]],
        },
      ],
      checks: [
        ...costChecks,
        {
          target: 'H2',
          what: 'the worst recovery, less one send of the state',
          value: worstMs - median(send) / 1000,
          unit: ' ms',
          goal: { atMost: 1000 },
        },
      ],
    };
  },
};
