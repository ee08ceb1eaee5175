// What someone who listens on the hosts' network can read.
import { connect } from 'node:net';
import { describe, expect, test } from 'vitest';
import { start, startShoal } from '../support/command.ts';
import { shoalOn, startCluster } from './networks.ts';

const JOB = 'test/jobs/known-strings.ts';
const DATA = 'BETWEEN MEMBERS';
const CONTROL = 'WITH THE DRIVER';
let port = 7480;

const WAYS = {
  'run --hosts': async (flags) => startShoal(['run', JOB, '--hosts=n2,n3', '--launcher=on', ...flags]).outcome,
  async submit(flags) {
    const master = await startCluster(port++);
    return shoalOn('n4', 'submit', JOB, master, '--wait', '--cpus=0.1', ...flags).outcome;
  },
};

describe.each(Object.entries(WAYS))('under %s', (_, run) => {
  test.each([
    { flags: [], readable: [] },
    { flags: ['--plaintext'], readable: [DATA] },
  ])('with $flags, the packets show $readable', async ({ flags, readable }) => {
    const capture = start('sh', ['-c', 'exec tcpdump -i any -n -l -A -B 65536 -Z root >&2']);
    await capture.says(/listening on/);
    const { code, stdout, stderr } = await run(flags);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toEqual([CONTROL, CONTROL]);

    // Once this packet is printed, so are all the earlier ones.
    connect(7, 'n2').on('error', () => {});
    await capture.says(/> 10\.77\.0\.2\.7: /);
    capture.child.kill();
    const packets = await capture.outcome;
    expect(packets.stderr).toMatch(/^0 packets dropped by kernel/m);
    expect([DATA, CONTROL].filter((text) => packets.stderr.includes(text))).toEqual(readable);
  });
});
