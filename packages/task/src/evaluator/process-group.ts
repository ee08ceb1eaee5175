/**
 * Node gives a child a process group of its own only along with a session. Linux may schedule each session as a group
 * (sched(7), autogroup), and a yield does not hand the core to another group: a member that waits would take as much
 * of a shared core as one that works. So evaluators start in their agent's session, and make their own process groups.
 */
import { closeSync, openSync } from 'node:fs';
import { tryCall } from '@shoal/base';
import { loadLibc } from '../transport/libc.ts';

const TIOCNOTTY = 0x5422;

/** Whether an evaluator that is started from here can call `leadProcessGroup`. */
export function canLeadProcessGroup(): boolean {
  return loadLibc() !== undefined;
}

export function leadProcessGroup(): void {
  const libc = loadLibc();
  if (libc?.setProcessGroup(0, 0) !== 0) throw new Error('this evaluator cannot make a process group of its own');
  // A child that read the terminal from the background would stop the whole group.
  const terminal = tryCall(() => openSync('/dev/tty', 'r'));
  if (terminal === undefined) return;
  libc.ioctl(terminal, TIOCNOTTY);
  closeSync(terminal);
}
