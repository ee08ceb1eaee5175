import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';

export const NONCE_HEADER = 'shoal-nonce';
export const PROOF_HEADER = 'shoal-proof';
export const IDENTITY_HEADER = 'shoal-identity';
/** Whom a dialler claims to be when the listener has only one token. */
export const DEFAULT_IDENTITY = 'shoal';
export const TLS_OPTIONS = { minVersion: 'TLSv1.3', ciphers: 'TLS_AES_128_GCM_SHA256' } as const;

/**
 * The token never travels. The dialler signs its own nonce to be let in (`knock`), the listener signs that nonce
 * (`welcome`), and the dialler signs the listener's (`answer`), so that a recorded handshake is worth nothing.
 */
type Purpose = 'knock' | 'welcome' | 'answer' | 'tls' | 'socket';

export function createToken(): string {
  return randomBytes(24).toString('base64url');
}

export function sign(token: string, purpose: Purpose, nonce: string): string {
  return createHmac('sha256', token).update(`shoal/1 ${purpose} ${nonce}`).digest('hex');
}

export function isSigned(token: string, purpose: Purpose, nonce: string, proof: unknown): boolean {
  return isSameSecret(String(proof), sign(token, purpose, nonce));
}

/** Takes the same time wherever they differ. */
export function isSameSecret(given: string, known: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(known));
}

export function presharedKey(token: string): Buffer {
  return Buffer.from(sign(token, 'tls', ''), 'hex');
}
