import { randomUUID } from 'node:crypto';
import { networkInterfaces } from 'node:os';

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

/** Abstract sockets have no file to clean up, and only Linux has them. */
export function newSocketPath(): string | undefined {
  return process.platform === 'linux' ? `\0shoal-${randomUUID()}` : undefined;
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
