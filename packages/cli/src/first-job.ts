import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '@shoal/base';
import { printable } from '@shoal/status';
import { EXIT } from './exit-codes.ts';

const FIRST_JOB = `// Estimates pi. Each task throws darts at a square, and after every round they all add up their hits.
import { allReduce, defineJob, defineTasks } from 'shoal';

const TASKS = 4;
const DARTS = 1_000_000;

// What the members of the group can do together.
const operators = { hits: allReduce<number>('sum') };

// Tasks run in evaluators, which are processes of their own.
export const tasks = defineTasks(import.meta.url, {
  async darts(task, rounds: number) {
    const { ops, rank, members } = await task.group(operators);
    let total = 0;
    for (let round = 0; round < rounds; round++) {
      let hits = 0;
      for (let dart = 0; dart < DARTS; dart++) if (Math.random() ** 2 + Math.random() ** 2 < 1) hits++;
      total += await ops.hits(hits);
    }
    if (rank === 0) console.log(\`\${total} hits by \${members.length} tasks\`);
    return (4 * total) / (rounds * members.length * DARTS);
  },
});

// The driver starts the tasks. What it returns is printed as JSON. For more rounds, add \`-- 1000\` to the command.
export default defineJob(async (driver) => {
  const rounds = Number(driver.args[0] ?? 10);
  const [pi] = await driver.spawn(tasks.darts, { count: TASKS, operators, input: () => rounds });
  return { pi };
});
`;

/** Returns the exit code. */
export function writeFirstJob(path: string): number {
  const say = (text: string): unknown => process.stderr.write(`${printable(text)}\n`);
  if (!/\.m?ts$/.test(path)) {
    say(`error: the job is TypeScript, so its name must end in .ts, and ${path} does not`);
    return EXIT.usage;
  }
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, FIRST_JOB, { flag: 'wx' });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    // Half a job would stand in the way of the next try.
    if (syscall === 'write' || syscall === 'close') rmSync(path, { force: true });
    const exists = code === 'EEXIST' && syscall === 'open';
    say(`error: cannot write ${path}: ${exists ? 'it exists already. Give another name' : messageOf(error)}`);
    return EXIT.failure;
  }
  const word = /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
  say(`Wrote ${path}. Run it with:\n  npx shoal run ${word}`);
  return EXIT.success;
}
