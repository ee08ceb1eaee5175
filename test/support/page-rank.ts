import { join } from 'node:path';
import { type Evaluator, type JobOptions, runJob } from 'shoal';
import { expect, onTestFinished, vi } from 'vitest';
import pageRank from '../../examples/page-rank.ts';
import { Random } from '../simulator/random.ts';
import { testFolder } from './folder.ts';

const PAGES = 61;
const random = new Random(3);
/** The last ten pages link to nothing. */
const LINKS = [
  [0, PAGES - 1],
  ...Array.from({ length: 300 }, () => [
    random.between(0, PAGES - 11),
    random.between(0, random.between(0, PAGES - 1)),
  ]),
];

/** Runs the example. `strike` hears of each member's rounds. */
export async function runPageRank(
  options: JobOptions,
  [members, rounds]: [number, number],
  strike?: (at: { round: number; taskId: string; evaluator: Evaluator; recoveries: number }) => void,
  onWarning?: () => void,
) {
  const log: string[] = [];
  let recoveries = 0;
  const warn = (line: string) => {
    log.push(line);
    onWarning?.();
    if (line.startsWith('rank: recovery')) recoveries++;
  };
  const logger = { info: () => {}, warn };
  const progress = vi.spyOn(console, 'error').mockReturnValue();
  onTestFinished(() => progress.mockRestore());
  const file = join(testFolder({ links: LINKS.map((link) => link.join(' ')).join('\n') }), 'links');
  const main = (driver) => {
    driver.on('taskMessage', ({ id, evaluator }, round) => strike?.({ round, taskId: id, evaluator, recoveries }));
    return pageRank.main(driver);
  };
  const scores = await runJob({ main, options }, { logger, args: [file, String(members), String(rounds)] });
  return { scores, recoveries, log: log.join('\n') };
}

/** The scores solve (I - 0.85 M) x = 0.15 / n, which Gauss-Jordan elimination does without any rounds. */
export function expectPageRanks(scores: number[]): void {
  const rows = Array.from({ length: PAGES }, (_, i) => [
    ...Array.from({ length: PAGES }, (_, j) => +(i === j)),
    0.15 / PAGES,
  ]);
  for (let page = 0; page < PAGES; page++) {
    const linked = LINKS.filter(([from]) => from === page).map(([, to]) => to);
    const targets = linked.length > 0 ? linked : [...rows.keys()];
    for (const target of targets) rows[target][page] -= 0.85 / targets.length;
  }
  for (const [i, pivot] of rows.entries()) {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = row[i] / pivot[i];
      for (const j of row.keys()) row[j] -= factor * pivot[j];
    }
  }
  expect(scores).toEqual(rows.map((row, i) => expect.closeTo(row[PAGES] / row[i], 12)));
}
