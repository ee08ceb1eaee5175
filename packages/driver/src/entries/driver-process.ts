import { readFileSync } from 'node:fs';
import { onEviction, startLifeline } from '@shoal/task';
import { runDriver } from '../restart/run-driver.ts';
import type { DriverBoot } from '../restart/supervisor-protocol.ts';

const boot = JSON.parse(readFileSync(0, 'utf8')) as DriverBoot;
startLifeline({ livenessTimeoutMs: boot.livenessTimeoutMs });
// The tasks need their driver while they wind down, and its supervisor then ends the job.
onEviction(() => {});
await runDriver(boot, (reason) => {
  console.error(`shoal: the driver of attempt ${boot.attempt} stops: ${reason}`);
  process.exit(1);
});
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
