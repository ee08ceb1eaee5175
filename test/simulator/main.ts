// npm run simulate -- [COUNT] [--from SEED] [--seed SEED] [--size MEMBERS] [--healing] [--costs]
import { setImmediate } from 'node:timers/promises';
import { Command, InvalidArgumentError } from 'commander';
import { type CostOptions, printCosts } from './costs.ts';
import { simulateHealing } from './healing.ts';
import { simulate } from './simulate.ts';
import { MEASURED } from './traffic.ts';

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number of at least 1.');
  return Number(text);
}

function operator(name: string): string {
  if (!Object.hasOwn(MEASURED, name)) throw new InvalidArgumentError(`Expected ${Object.keys(MEASURED).join(', ')}.`);
  return name;
}

function listOf<T>(parse: (word: string) => T): (text: string) => T[] {
  return (text) => text.split(',').map(parse);
}

const command = new Command('npm run simulate --')
  .argument('[count]', 'how many seeds to run', wholeNumber, 10_000)
  .option('--from <seed>', 'the first seed', wholeNumber, 1)
  .option('--seed <seed>', 'replay one seed', wholeNumber)
  .option('--size <members>', 'how many tasks (default: 1 to 12)', wholeNumber)
  .option('--healing', 'simulate a spawn with retries and checkpoints')
  .option('--costs', 'time one call of each operator on simulated links instead (default size: 64)')
  .option('--per-host <members>', 'with --costs: how many members share a host', wholeNumber, 1)
  .option('--per-rack <members>', 'the same for a rack (default: all)', wholeNumber)
  .option('--per-site <members>', 'the same for a site (default: all)', wholeNumber)
  .option('--bytes <list>', 'with --costs: the sizes of the whole array', listOf(wholeNumber), [8, 2 ** 20])
  .option('--operators <list>', 'with --costs: which to time', listOf(operator), Object.keys(MEASURED))
  .option('--json', 'with --costs: print one line of JSON')
  .parse();
const { from, seed, healing, size, costs } = command.opts();
if (costs) await printCosts({ ...command.opts<CostOptions>(), size: size ?? 64 });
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
