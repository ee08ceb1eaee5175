import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { invalid, ShoalError } from '@shoal/base';
import { unlessMissing } from '@shoal/base/store';
import { createToken, isSameSecret } from '@shoal/wire';
import { LIMITS } from '../limits.ts';
import { ADMIN, PRINCIPAL_NAME, parseToken } from '../protocol/endpoint.ts';
import { ROLES, type Role } from '../protocol/views.ts';

/** For each principal, its secret. The role is 'user' unless given. */
export type Credentials = Readonly<Record<string, string | { readonly secret: string; readonly role?: Role }>>;

/** A recorded handshake allows an offline search for a short secret. */
const MIN_SECRET_LENGTH = 16;

export class Principal {
  private allowance: number = LIMITS.callBurst;
  private countedAt = performance.now();

  constructor(
    readonly name: string,
    readonly role: Role,
    readonly secret: string,
  ) {
    if (!PRINCIPAL_NAME.test(name)) throw invalid('a principal', 'up to 64 letters, digits and any of _.@-', name);
    if (!ROLES.includes(role)) throw invalid(`the role of ${name}`, "'admin', 'user' or 'worker'", role);
    if (typeof secret !== 'string' || secret.length < MIN_SECRET_LENGTH || secret !== secret.trim()) {
      const rule = `at least ${MIN_SECRET_LENGTH} characters, with no space at either end`;
      throw new ShoalError('INVALID_ARGUMENT', `the secret of ${name} must be ${rule}`);
    }
  }

  /** Counts a call against the rate limit, which is a token bucket. */
  spend(now = performance.now()): void {
    const earned = ((now - this.countedAt) * LIMITS.callsPerSecond) / 1000;
    this.allowance = Math.min(LIMITS.callBurst, this.allowance + earned);
    this.countedAt = now;
    if (this.allowance < 1) {
      throw new ShoalError('RATE_LIMITED', `${this.name} is over the limit of ${LIMITS.callsPerSecond} calls a second`);
    }
    this.allowance--;
  }
}

export class Principals {
  private readonly byName = new Map<string, Principal>();

  constructor(token: string, credentials: Credentials) {
    const { principal, secret } = parseToken(token);
    this.byName.set(principal, new Principal(principal, 'admin', secret));
    for (const [name, entry] of Object.entries(credentials)) {
      if (name === principal || name === ADMIN) throw invalid('a principal', "another than the master's own", name);
      const { secret, role = 'user' } = typeof entry === 'string' ? { secret: entry } : { ...entry };
      this.byName.set(name, new Principal(name, role, secret));
    }
  }

  find(name: string): Principal | undefined {
    return this.byName.get(name);
  }

  /** For a token that came whole, in a request's header. */
  authenticate(token: string): Principal | undefined {
    const { principal, secret } = parseToken(token);
    const known = this.byName.get(principal);
    return isSameSecret(secret, known?.secret ?? '') ? known : undefined;
  }
}

/** The caller holds the state folder's lock. */
export async function loadOrCreateToken(state: string): Promise<string> {
  const path = join(state, 'token');
  const kept = (await unlessMissing(readFile(path, 'utf8')))?.trim();
  if (kept) return kept;
  const token = createToken();
  await writeFile(path, `${token}\n`, { mode: 0o600, flush: true });
  return token;
}
