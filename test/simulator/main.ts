// npm run simulate -- [COUNT] [--from SEED] [--seed SEED] [--size MEMBERS] [--healing] [--costs]
import { setImmediate } from 'node:timers/promises';
import { Command, InvalidArgumentError } from 'commander';
import { printCosts } from './costs.ts';
import { simulateHealing } from './healing.ts';
import { simulate } from './simulate.ts';

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number of at least 1.');
  return Number(text);
}

const command = new Command('npm run simulate --')
  .argument('[count]', 'how many seeds to run', wholeNumber, 10_000)
  .option('--from <seed>', 'the first seed', wholeNumber, 1)
  .option('--seed <seed>', 'replay one seed', wholeNumber)
  .option('--size <members>', 'how many tasks (default: 1 to 12)', wholeNumber)
  .option('--healing', 'simulate a spawn with retries and checkpoints')
  .option('--costs', 'print steps and bytes per operator instead (default size: 64)')
  .parse();
const { from, seed, healing, size, costs } = command.opts();
if (costs) await printCosts(size ?? 64);
else await runSeeds(seed ?? from, seed ? 1 : command.processedArgs[0]);

async function runSeeds(first: number, count: number): Promise<void> {
  const tally: Record<string, number> = {};
  let failures = 0;
  for (let next = first; next < first + count; next++) {
    try {
      for (const [outcome, times] of (await (healing ? simulateHealing : simulate)(next, size)).tally)
        tally[outcome] = (tally[outcome] ?? 0) + times;
    } catch (error) {
      failures++;
      console.error(seed ? error : (error as Error).message);
    }
    await setImmediate();
  }
  console.log(`${count - failures} of ${count} seeds passed, from ${first}. Outcomes:`, tally);
  process.exitCode = failures > 0 ? 1 : 0;
}
