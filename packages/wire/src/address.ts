import { randomUUID } from 'node:crypto';
import { networkInterfaces } from 'node:os';
import { isLinux } from '@shoal/base';
import { sign } from './handshake.ts';

/** `secure` means TLS, which every link that may leave its host uses. */
export interface TcpAddress {
  readonly host: string;
  readonly port: number;
  readonly secure: boolean;
}
/** A Unix socket. */
export interface LocalAddress {
  readonly path: string;
}
export type Address = TcpAddress | LocalAddress;

/** An abstract socket, which has no file to clean up. */
export function newSocketPath(): string | undefined {
  return isLinux() ? `\0shoal-${randomUUID()}` : undefined;
}

/**
 * The Unix socket that stands in for a plain loopback port, since a write to it costs less. Both belong to one network
 * namespace, so it reaches the same diallers. Its name comes from the token, so that no other user can take it first.
 */
export function socketBeside({ port, secure }: TcpAddress, token: string): LocalAddress | undefined {
  if (secure || !isLinux()) return undefined;
  return { path: `\0shoal-${sign(token, 'socket', String(port))}` };
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || /^(::ffff:)?127\.\d+\.\d+\.\d+$/.test(host);
}

export function describeAddress(address: Address): string {
  if ('path' in address) return address.path.replace('\0', '@');
  return `${address.host.includes(':') ? `[${address.host}]` : address.host}:${address.port}`;
}

/** The addresses at which other hosts might reach this one. Link-local ones need a scope, so they are left out. */
export function externalHosts(): string[] {
  return Object.values(networkInterfaces())
    .flatMap((entries) => entries ?? [])
    .filter((entry) => !entry.internal && !entry.scopeid)
    .map((entry) => entry.address);
}
