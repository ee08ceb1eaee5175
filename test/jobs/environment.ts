import { execFileSync } from 'node:child_process';
import { getHeapStatistics } from 'node:v8';
import { defineJob, defineTasks } from 'shoal';

export const tasks = defineTasks(import.meta.url, {
  look: () => ({
    variables: [process.env.OWN, process.env.FILED, process.env.SECRET],
    preloaded: Reflect.get(globalThis, 'preloaded'),
    hasGc: typeof gc === 'function',
    // The limit counts the young generation too.
    heapGb: Math.floor(getHeapStatistics().heap_size_limit / 2 ** 30),
    passesOnHeapStart: process.execArgv.join().includes('initial-old-space'),
    inArgv: execFileSync('ps', ['-Aww', '-o', 'args'], { encoding: 'utf8' }).includes(process.env.SECRET ?? '\0'),
  }),
});

export default defineJob(
  async (driver) => {
    if (driver.args[0] === 'die once' && !driver.restart) process.kill(process.pid, 'SIGKILL');
    const [seen] = await driver.spawn(tasks.look, { count: 1 });
    return { ...seen, inDriver: process.env.FILED };
  },
  { env: { OWN: 'own', FILED: 'own' }, execArgv: ['--expose-gc', '--throw-deprecation', '--max-old-space-size=1024'] },
);
