import { execFileSync } from 'node:child_process';
import { onTestFinished } from 'vitest';

export const PORTS = '50000-50009';

/** Until the test ends, the switch drops every connection between hosts but to `PORTS` and to `others`. */
export function openOnly(...others: (string | number)[]): void {
  const rule = `tcp flags & (syn | ack) == syn tcp dport != { ${[PORTS, ...others].join()} } drop`;
  const chains = ['prerouting', 'output'].map(
    (hook) => `chain ${hook} { type filter hook ${hook} priority 0; ${rule}; }`,
  );
  execFileSync('nft', [`table bridge site { ${chains.join('; ')}; }`]);
  onTestFinished(() => void execFileSync('nft', ['delete table bridge site']));
}
