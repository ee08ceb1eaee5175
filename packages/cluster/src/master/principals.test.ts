import { expect, test } from 'vitest';
import { LIMITS } from '../limits.ts';
import { Principals } from './principals.ts';

const TOKEN = 'the token of the master';
const SECRET = 'a secret: of alice';

test('a token is its principal and that secret, and no other', () => {
  const principals = new Principals(TOKEN, { alice: SECRET });
  const tokens = [TOKEN, `admin:${TOKEN}`, `alice:${SECRET}\n`, SECRET, `alice:${TOKEN}`, 'nobody:', 'alice:', ''];
  expect(tokens.map((token) => principals.authenticate(token)?.name ?? '-').join()).toBe('admin,admin,alice,-,-,-,-,-');
});

test.each([
  [{ alice: 'short' }, /at least 16 characters/],
  [{ alice: null }, /at least 16 characters/],
  [{ 'job/1': SECRET }, /a principal must be/],
  [{ admin: SECRET }, /another than the master's own/],
  [{ alice: { secret: SECRET, role: 'root' } }, /the role of alice/],
])('refuses the credentials %j', (credentials, message) => {
  expect(() => new Principals(TOKEN, credentials)).toThrow(message);
});

test('calls beyond the burst are refused until time has passed', () => {
  const admin = new Principals(TOKEN, {}).find('admin');
  const now = performance.now();
  for (let call = 0; call < LIMITS.callBurst; call++) admin.spend(now);
  expect(() => admin.spend(now)).toThrow(expect.objectContaining({ code: 'RATE_LIMITED' }));
  for (let call = 1; call < LIMITS.callsPerSecond; call++) admin.spend(now + 1000);
});
