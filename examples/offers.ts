// Launches five small tasks on whatever a cluster offers. Run it with: shoal submit examples/offers.ts --wait -- 5
import { defineJob, defineTasks, type Evaluator, type Offer } from 'shoal';

const EACH = { cpus: 1, memoryMb: 128 };

export const tasks = defineTasks(import.meta.url, {
  async greet(task) {
    console.log('running');
    return task.id;
  },
});

export function howManyToLaunch({ cpus, memoryMb }: Pick<Offer, 'cpus' | 'memoryMb'>, wanted: number): number {
  return Math.min(wanted, Math.floor(cpus / EACH.cpus), Math.floor(memoryMb / EACH.memoryMb));
}

export default defineJob(async (driver) => {
  const total = Number(driver.args[0] ?? 5);
  const runs: Promise<string>[] = [];
  const trouble = new AbortController();

  const run = async (evaluator: Evaluator, id: string): Promise<string> => {
    try {
      const result = await evaluator.submit(tasks.greet, { id }).result;
      await evaluator.close();
      return result;
    } finally {
      const { state = 'failed', reason = 'its task threw', source = 'evaluator' } = evaluator.status ?? {};
      console.log(`${id} is ${state} (reason: ${reason}, source: ${source})`);
    }
  };

  for await (const offer of driver.offers({ signal: trouble.signal })) {
    const count = howManyToLaunch(offer, total - runs.length);
    console.log(`offered ${offer.cpus} cpus and ${offer.memoryMb} MB on ${offer.host}: launching ${count}`);
    if (count === 0) {
      offer.decline({ refuseMs: 1000 });
      continue;
    }
    // An offer can be taken back while the answer is on its way. Another will come.
    const evaluators = await offer
      .accept({ count, ...EACH }, { refuseMs: 1000 })
      .catch((error) => (error.code === 'OFFER_RESCINDED' ? [] : Promise.reject(error)));
    for (const evaluator of evaluators) {
      const running = run(evaluator, `task-${runs.length}`);
      // One task that is lost, killed or failed ends the job.
      running.catch((error) => trouble.abort(error));
      runs.push(running);
    }
    if (runs.length === total) break;
  }
  return Promise.all(runs);
});
