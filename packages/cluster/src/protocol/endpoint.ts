import { invalid, ShoalError } from '@shoal/base';
import type { TcpAddress } from '@shoal/wire';

export const DEFAULT_PORT = 7470;
/** The principal of a token that names none. */
export const ADMIN = 'admin';
export const PRINCIPAL_NAME = /^[\w.@-]{1,64}$/;

export interface EndpointOptions {
  /** `HOST:PORT`, or those of all the masters with commas between. Default: SHOAL_MASTER. */
  readonly master?: string;
  /** The master's own token, or `PRINCIPAL:SECRET`. Default: SHOAL_TOKEN. */
  readonly token?: string;
}

export interface Credential {
  readonly principal: string;
  readonly secret: string;
}

export interface Endpoint extends Credential {
  readonly addresses: readonly TcpAddress[];
}

export function findEndpoint(options: EndpointOptions): Endpoint {
  const { master = process.env.SHOAL_MASTER, token = process.env.SHOAL_TOKEN } = options;
  if (!master) throw new ShoalError('INVALID_ARGUMENT', 'no master is named: set SHOAL_MASTER to its HOST:PORT');
  if (!token?.trim()) throw new ShoalError('UNAUTHORIZED', 'there is no token for the master: set SHOAL_TOKEN');
  return { addresses: master.split(',').map(parseAddress), ...parseToken(token) };
}

/** A master always speaks TLS, so that it makes no difference whether a tunnel lies between. */
export function parseAddress(text: string): TcpAddress {
  const match = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i.exec(text.trim());
  const port = Number(match?.[3] ?? DEFAULT_PORT);
  if (!match || port > 65_535) throw invalid('an address', `HOST:PORT, as in head:${DEFAULT_PORT}`, text);
  return { host: match[1] ?? match[2], port, secure: true };
}

/** As `parseAddress`, and `:PORT` gives the host '', which is every interface. */
export function parseListenAddress(text: string): TcpAddress {
  return /^:\d+$/.test(text) ? { ...parseAddress(`any${text}`), host: '' } : parseAddress(text);
}

export function parseToken(token: string): Credential {
  const text = token.trim();
  const colon = text.indexOf(':');
  const principal = text.slice(0, colon);
  return colon > 0 && PRINCIPAL_NAME.test(principal)
    ? { principal, secret: text.slice(colon + 1) }
    : { principal: ADMIN, secret: text };
}
