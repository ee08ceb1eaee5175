// Runs the workload for the seconds that it is given, and prints a sample after each cycle.
import { defineJob } from 'shoal';
import { takeCensus } from './census.ts';
import type { Phase } from './verdict.ts';
import { Workload } from './workload.ts';

/**
 * Each phase has at least its cycles, and lasts until its share of the time has passed. The warm-up is short, because
 * the allocator keeps the memory of garbage that piles up in it, and that would hide the same growth later.
 */
const PHASES: { phase: Phase; cycles: number; until: number }[] = [
  { phase: 'warm-up', cycles: 2, until: 0 },
  { phase: 'early', cycles: 2, until: 0.2 },
  { phase: 'free', cycles: 4, until: 0.98 },
  { phase: 'late', cycles: 2, until: 1 },
];

export default defineJob(async (driver) => {
  if (driver.restart) throw new Error('the driver died');
  const [seconds, isolation] = driver.args;
  const workload = await Workload.start(driver);
  const startedAt = performance.now();
  const progress = (): number => (performance.now() - startedAt) / (1000 * Number(seconds));
  let cycle = 0;
  for (const { phase, cycles, until } of PHASES) {
    for (let i = 0; i < cycles || progress() < until; i++) {
      await workload.runCycle(cycle++);
      const full = phase === 'early' || phase === 'late';
      // Inline evaluators are in the driver's thread.
      const evaluators = isolation === 'inline' ? {} : await workload.takeCensuses(full);
      console.error(JSON.stringify({ phase, censuses: { driver: await takeCensus(full), ...evaluators } }));
    }
  }
  await workload.close();
});
