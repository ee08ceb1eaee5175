import type { Bench } from '../harness/bench.ts';
import { ISOLATIONS, type Isolation, shoalRun } from '../harness/commands.ts';
import type { Check, Suite } from '../harness/suite.ts';
import type { Footprint } from '../jobs/large-broadcast.ts';
import { MiB } from '../workload/cell.ts';

const MEMBERS = 4;
const PAYLOAD = 1024 * MiB;

async function overheadMiB(bench: Bench, isolation: Isolation): Promise<number> {
  if (!bench.wants(isolation)) return Number.NaN;
  const command = shoalRun('bench/jobs/large-broadcast.ts', isolation, [MEMBERS, PAYLOAD].map(String));
  const launch = await bench.launch<Footprint[]>(`Shoal ${isolation}`, command);
  if (!launch) return Number.NaN;
  const growth = Math.max(...launch.value.map(({ idleBytes, peakBytes }) => peakBytes - idleBytes));
  return (growth / (isolation === 'thread' ? MEMBERS : 1) - PAYLOAD) / MiB;
}

export const memory: Suite = {
  name: 'memory',
  title: 'Memory',
  async run(bench) {
    const checks: Check[] = [];
    for (const isolation of ISOLATIONS) {
      const what = `${isolation}, peak beyond idle and the payload, per member`;
      checks.push({
        target: 'P9',
        what,
        value: await overheadMiB(bench, isolation),
        unit: ' MiB',
        goal: { atMost: 64 },
      });
    }
    return {
      method:
        `A broadcast of 1 GiB among ${MEMBERS} members, with \`borrow\` and \`into\`. The figure is peak resident memory, ` +
        'less the payload and what was resident once the group had started. Of processes, the worst counts. Threads ' +
        'share one process, whose growth is divided among them. Socket buffers and tmpfs files are not resident memory.',
      tables: [],
      checks,
    };
  },
};
