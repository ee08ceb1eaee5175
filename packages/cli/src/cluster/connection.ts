import { readFileSync } from 'node:fs';
import { messageOf, ShoalError } from '@shoal/base';
import { type ClientOptions, ClusterClient } from '@shoal/cluster';
import type { Logger } from '@shoal/driver';
import { printable } from '@shoal/status';

export interface ClientFlags {
  readonly master?: string;
  readonly tokenFile?: string;
  readonly json?: boolean;
}

/** Puts a timestamp on each line, for a master or a worker. */
export const TIMED_LOGGER: Logger = {
  info: (message) => process.stderr.write(`${new Date().toISOString()} ${printable(message)}\n`),
  warn: (message) => TIMED_LOGGER.info(`warning: ${message}`),
};

export function readText(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (cause) {
    throw new ShoalError('INVALID_ARGUMENT', `cannot read ${path}: ${messageOf(cause)}`);
  }
}

/** There is no flag for the token itself, because every user of a host can read its argv. */
export function tokenOf({ tokenFile }: ClientFlags): string | undefined {
  return tokenFile === undefined ? process.env.SHOAL_TOKEN || undefined : readText(tokenFile).trim();
}

export async function withClient<T>(
  flags: ClientFlags,
  use: (client: ClusterClient) => Promise<T>,
  options: ClientOptions = {},
): Promise<T> {
  const logger = { warn: (message: string): unknown => process.stderr.write(`shoal: ${printable(message)}\n`) };
  const client = new ClusterClient({ master: flags.master, token: tokenOf(flags), logger, ...options });
  try {
    return await use(client);
  } finally {
    client.close();
  }
}
