/** Outlives `shoal run --on`, and carries out its last will once its end of the pipe has closed. */
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Will } from '../tools.ts';

const COMMAND_MS = 120_000;

// An engine that ends the command signals this process too.
process.on('SIGTERM', () => {});
let will: Will = { pids: [] };
for await (const line of createInterface({ input: process.stdin })) will = JSON.parse(line);

for (const pid of will.pids) {
  try {
    process.kill(pid);
  } catch {
    // It has ended by itself.
  }
}
if (will.command) spawnSync(will.command[0], will.command.slice(1), { stdio: 'ignore', timeout: COMMAND_MS });
if (will.folder) rmSync(will.folder, { recursive: true, force: true });
