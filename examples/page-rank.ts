// PageRank that survives the loss of any member. Each task owns a range of pages, and holds only their scores.
// The three lines marked "healing" are all that it takes: kill an evaluator while it runs, and the result is the same.
//   shoal run examples/page-rank.ts -- LINKS_FILE [MEMBERS] [ROUNDS]      Each line of the file is "FROM TO".
import { readFileSync } from 'node:fs';
import { defineJob, defineTasks, reduceScatter, type Task } from 'shoal';

const DAMPING = 0.85;
const CHECKPOINT_EVERY = 5;

const operators = { inflow: reduceScatter<Float64Array>('sum') };

interface Share {
  pages: number;
  rounds: number;
  /** For each page of this share, the pages that it links to. */
  links: number[][];
}

export const tasks = defineTasks(import.meta.url, {
  async rank(task: Task<never, number>, { pages, rounds, links }: Share) {
    const group = await task.group(operators);
    const start = { round: 0, scores: new Float64Array(links.length).fill(1 / pages) };
    let { round, scores } = (await group.restore<typeof start>()) ?? start; // healing
    while (round < rounds) {
      // A page without links gives to all pages alike.
      const unlinked = links.reduce((sum, targets, page) => (targets.length > 0 ? sum : sum + scores[page]), 0);
      const outflow = new Float64Array(pages).fill(unlinked / pages);
      for (const [page, targets] of links.entries()) {
        for (const target of targets) outflow[target] += scores[page] / targets.length;
      }
      scores = (await group.ops.inflow(outflow)).map((inflow) => (1 - DAMPING) / pages + DAMPING * inflow);
      round++;
      if (round % CHECKPOINT_EVERY === 0) await group.checkpoint({ round, scores }); // healing
      task.sendToDriver(round);
    }
    return scores;
  },
});

function readLinks(path: string): number[][] {
  const links: number[][] = [];
  for (const line of readFileSync(path, 'utf8').trim().split('\n')) {
    if (!/^\s*\d+\s+\d+\s*$/.test(line)) throw new Error(`expected two page numbers, got "${line}"`);
    const [from, to] = line.trim().split(/\s+/).map(Number);
    while (links.length <= Math.max(from, to)) links.push([]);
    links[from].push(to);
  }
  return links;
}

export default defineJob(async (driver) => {
  const [path, members = '4', rounds = '50'] = driver.args;
  const [links, count] = [readLinks(path), Number(members)];
  const pages = links.length;
  // The shares of reduceScatter: even, the first ones one larger.
  const firstOf = (rank: number): number => rank * Math.floor(pages / count) + Math.min(rank, pages % count);
  const shares = await driver.spawn(tasks.rank, {
    count,
    operators,
    retries: 3, // healing
    input: (rank) => ({ pages, rounds: Number(rounds), links: links.slice(firstOf(rank), firstOf(rank + 1)) }),
    onMessage(round, rank) {
      if (rank === 0 && round % 10 === 0) console.error(`round ${round}`);
    },
  });
  return shares.flatMap((scores) => [...scores]);
});
