// npm run chaos -- COUNT: injects random faults into a running job, on Linux. docs/internals/testbeds.md describes it.
import { spawnSync } from 'node:child_process';
import { createHash, randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';
import { HOST_FAULTS, LOCAL_FAULTS, type Scene, TEST_HOSTS } from './faults.ts';
import { Subject } from './subject.ts';

/** Faults come in bursts, so that some strike during the recovery from others. */
const MAX_BURST = 4;
const MAX_GAP_MS = 300;
const UNDISTURBED_LIVENESS_MS = 30_000;

function toWhole(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number.');
}

const program = new Command('chaos')
  .argument('<count>', 'how many faults', toWhole)
  .addOption(new Option('--job <name>', 'what to strike').choices(['elastic', 'healing']).default('elastic'))
  .option('--seed <number>', 'decides the faults, though not the moments that they hit', toWhole, randomInt(1e9))
  .option('--liveness <ms>', "the job's livenessTimeoutMs", toWhole, 500)
  .option('--hosts', 'run on three test hosts, and partition them too (needs root)')
  .addOption(new Option('--in-testbed').hideHelp())
  .parse();
const [count] = program.processedArgs as [number];
const { job, seed, liveness, hosts, inTestbed } = program.opts();

if (hosts && !inTestbed) {
  const testbed = fileURLToPath(new URL('../testbeds/hosts', import.meta.url));
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1), '--in-testbed'];
  const env = { TESTBED_SECONDS: String(60 + 10 * count), ...process.env };
  process.exit(spawnSync(testbed, [String(TEST_HOSTS.length), 'none', ...self], { stdio: 'inherit', env }).status ?? 1);
}

let draws = 0;
const below = (limit: number): number =>
  Math.floor((createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32) * limit);
const faults = Object.entries(hosts ? HOST_FAULTS : LOCAL_FAULTS);
const setting = { job, hosts: hosts ? TEST_HOSTS : [], livenessMs: liveness };
const subject = new Subject(setting);
const tally: Record<string, number> = {};
let injected = 0;

async function burst(): Promise<void> {
  const scene: Scene = { subject, livenessMs: liveness, victims: [], below };
  const strikes = Array.from({ length: Math.min(1 + below(MAX_BURST), count - injected) }, async () => {
    const [name, inject] = faults[below(faults.length)];
    await sleep(below(MAX_GAP_MS));
    subject.note(`chaos: ${name}`);
    if (!(await inject(scene))) return;
    tally[name] = (tally[name] ?? 0) + 1;
    injected++;
  });
  await Promise.all(strikes);
  await subject.recover(scene.victims);
}

/** Every state that the job ever reported must be that of the same round in a run without faults. */
async function compareWithUndisturbed(): Promise<void> {
  const { states, recoveries } = subject;
  const rounds = states.reduce((most, { round }) => Math.max(most, round), 0);
  const undisturbed = new Subject({ ...setting, livenessMs: UNDISTURBED_LIVENESS_MS, rounds });
  process.on('exit', () => undisturbed.dispose());
  await undisturbed.ended();
  if (undisturbed.recoveries.fromCheckpoint + undisturbed.recoveries.fromNothing > 0) {
    throw new Error('the run without faults had a loss');
  }
  const digests = new Map(undisturbed.states.map(({ round, digest }) => [round, digest]));
  const wrong = states.find(({ round, digest }) => digests.get(round) !== digest);
  if (wrong) throw new Error(`the state after round ${wrong.round} is not that of a run without faults`);
  console.log(`${states.length} states of ${rounds} rounds have the undisturbed bits. Recoveries:`, recoveries);
}

process.on('exit', () => subject.dispose());
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
try {
  await subject.recover([]);
  while (injected < count) await burst();
  await subject.finish();
  if (job === 'healing') await compareWithUndisturbed();
  console.log(`${injected} faults with seed ${seed}: no wrong value, no hang, no process left`, tally);
} catch (error) {
  console.error([...subject.log, `After ${injected} faults with seed ${seed}: ${(error as Error).message}`].join('\n'));
  process.exit(1);
}
