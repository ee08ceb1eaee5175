import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Subject } from './subject.ts';

export const TEST_HOSTS = ['n1', 'n2', 'n3'];

export interface Scene {
  readonly subject: Subject;
  readonly livenessMs: number;
  /** Processes that must be gone before the job counts as recovered. */
  readonly victims: number[];
  /** From 0 up to, but not including, `limit`. */
  below(limit: number): number;
}

/** Resolves, once the fault is over or is the job's to deal with, to whether it hit anything. */
type Fault = (scene: Scene) => Promise<boolean>;
type Target = (scene: Scene) => number;

const anyMember = ({ subject: { health }, below }: Scene): Subject['health']['members'][number] =>
  health.members[below(health.members.length)];
const evaluator: Target = (scene) => anyMember(scene).pid;
const agent: Target = (scene) => anyMember(scene).parentPid;
const driver: Target = ({ subject }) => subject.driverPid;

function forGood(target: Target, signal: NodeJS.Signals): Fault {
  return async (scene) => {
    const pid = target(scene);
    if (scene.victims.includes(pid)) return false;
    scene.victims.push(pid);
    return scene.subject.signal(pid, signal);
  };
}

/** Sometimes shorter than the liveness timeout, sometimes longer, and sometimes just about as long. */
function aWhile({ livenessMs, below }: Scene): Promise<void> {
  return sleep(below(1.5 * livenessMs));
}

function pause(target: Target): Fault {
  return async (scene) => {
    const pid = target(scene);
    if (scene.victims.includes(pid) || !scene.subject.signal(pid, 'SIGSTOP')) return false;
    await aWhile(scene);
    if (!scene.victims.includes(pid)) scene.subject.signal(pid, 'SIGCONT');
    return true;
  };
}

let lastTable = 0;

/** Drops packets at the testbed's switch, where port vI leads to the host nI. */
function cut(rulesFor: (port: string, otherPort: string) => string[]): Fault {
  return async (scene) => {
    const table = `bridge chaos${++lastTable}`;
    const first = scene.below(TEST_HOSTS.length);
    const second = (first + 1 + scene.below(TEST_HOSTS.length - 1)) % TEST_HOSTS.length;
    const chains = ['prerouting', 'forward', 'postrouting'].map(
      (hook) => `add chain ${table} ${hook} { type filter hook ${hook} priority 0; }`,
    );
    const rules = rulesFor(`v${first + 1}`, `v${second + 1}`).map((rule) => `add rule ${table} ${rule} drop`);
    execFileSync('nft', [[`add table ${table}`, ...chains, ...rules].join('; ')]);
    await aWhile(scene);
    await aWhile(scene);
    execFileSync('nft', [`delete table ${table}`]);
    return true;
  };
}

export const LOCAL_FAULTS: Record<string, Fault> = {
  'kill evaluator': forGood(evaluator, 'SIGKILL'),
  'freeze evaluator': forGood(evaluator, 'SIGSTOP'),
  'pause evaluator': pause(evaluator),
  'kill driver': forGood(driver, 'SIGKILL'),
  'freeze driver': forGood(driver, 'SIGSTOP'),
  'pause driver': pause(driver),
};

export const HOST_FAULTS: Record<string, Fault> = {
  ...LOCAL_FAULTS,
  'kill agent': forGood(agent, 'SIGKILL'),
  'freeze agent': forGood(agent, 'SIGSTOP'),
  'cut off host': cut((port) => [`prerouting iifname ${port}`, `postrouting oifname ${port}`]),
  'cut between hosts': cut((a, b) => [`forward iifname ${a} oifname ${b}`, `forward iifname ${b} oifname ${a}`]),
};
