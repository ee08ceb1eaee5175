// Runs inside scripts/testbeds/hosts, with four hosts.
import { execFileSync } from 'node:child_process';
import { hosts } from 'shoal';
import { cluster } from 'shoal/cluster';
import { describe, expect, onTestFinished, test } from 'vitest';
import { operators, tasks } from '../jobs/healing.ts';
import { TOKEN, testCluster } from '../support/cluster.ts';
import { testDriver } from '../support/driver.ts';
import { expectPageRanks, runPageRank } from '../support/page-rank.ts';

/** Two members on each host. The rounds outlast the time that it takes to cut a link. */
const SIZE: [number, number] = [6, 1500];

/** Drops packets at the switch, where port vI leads to the host nI. Returns what ends that. */
function drop(...rules: string[]): () => void {
  const chains = ['prerouting', 'forward', 'postrouting'].map(
    (hook) => `add chain bridge cut ${hook} { type filter hook ${hook} priority 0; }`,
  );
  const drops = rules.map((rule) => `add rule bridge cut ${rule} drop`);
  execFileSync('nft', [['add table bridge cut', ...chains, ...drops].join('; ')]);
  const mend = () => void execFileSync('nft', ['add table bridge cut; delete table bridge cut']);
  onTestFinished(mend);
  return mend;
}

describe.each(['process', 'thread'])('the PageRank example, under %s', (isolation) => {
  const options = () => ({
    isolation,
    livenessTimeoutMs: 4000,
    runtime: hosts(['n1', 'n2', 'n3'], { launcher: ['on'] }),
  });
  let undisturbed: number[];

  test('is right across three hosts', async () => {
    undisturbed = (await runPageRank(options(), SIZE)).scores;
    expectPageRanks(undisturbed);
  });

  test("gives the same bits when its root's host is cut off for good", async () => {
    const hostsByAttempt = [new Set(), new Set()];
    let isCut = false;
    const { scores, log } = await runPageRank(options(), SIZE, ({ round, evaluator, recoveries }) => {
      hostsByAttempt[Math.min(recoveries, 1)].add(evaluator.host);
      if (round < 12 || isCut) return;
      isCut = true;
      drop('prerouting iifname v1', 'postrouting oifname v1');
    });
    expect(log).toMatch(/recovery 1 resumes from checkpoint \d+/);
    expect(log).not.toContain('from nothing');
    expect(hostsByAttempt).toEqual([new Set(['n1', 'n2', 'n3']), new Set(['n2', 'n3'])]);
    expect(scores).toEqual(undisturbed);
  });

  test('gives the same bits, on the same evaluators, when the link between two hosts is down for a while', async () => {
    const evaluators = new Set();
    let mend: (() => void) | undefined;
    const strike = ({ round, evaluator }) => {
      evaluators.add(evaluator);
      if (round >= 12) mend ??= drop('forward iifname v1 oifname v2', 'forward iifname v2 oifname v1');
    };
    const { scores, log } = await runPageRank(options(), SIZE, strike, () => mend?.());
    expect(log).toMatch(/the link between .* broke.*recovery 1 resumes from checkpoint/s);
    expect(evaluators.size).toBe(6);
    expect(scores).toEqual(undisturbed);
  });
});

test('on a cluster, a member whose worker is stopped counts as lost, even if it returns', async () => {
  const { address, addWorker } = await testCluster();
  const workers = { a: await addWorker({ host: 'a' }), b: await addWorker({ host: 'b' }) };
  const driver = await testDriver({ runtime: cluster({ master: address, token: TOKEN }) });
  driver.on('taskMessage', ({ evaluator }) => workers[evaluator.host].stop());
  expect(await driver.spawn(tasks.polite, { count: 2, operators, retries: 1 })).toEqual([2, 2]);
  expect(driver.log).toContain('polite: recovery 1 resumes from checkpoint 1');
});
