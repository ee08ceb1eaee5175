import { connect, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { messageOf, ShoalError, Watchdog } from '@shoal/base';
import { type Address, describeAddress, isLoopback } from './address.ts';
import {
  createToken,
  DEFAULT_IDENTITY,
  IDENTITY_HEADER,
  isSigned,
  NONCE_HEADER,
  PROOF_HEADER,
  presharedKey,
  sign,
  TLS_OPTIONS,
} from './handshake.ts';
import type { Link } from './link.ts';
import { reuseReadBuffer } from './read-buffer.ts';
import { SocketLink, WEBSOCKET_OPTIONS, webSockets } from './socket-link.ts';
import { PROTOCOL, PROTOCOL_HEADER, protocolOf, versionMismatch } from './version.ts';

export interface DialOptions {
  /** For the host to answer. Default 10 s. The handshake has no limit, because the listener may be computing. */
  readonly connectTimeoutMs?: number;
  readonly signal?: AbortSignal;
  /** Tells a listener with several tokens which one this is. It travels in clear text. */
  readonly identity?: string;
  /** For a link between evaluators. Its messages last only for their call, and it may leave the host without TLS. */
  readonly carriesData?: boolean;
}

export function dial(address: Address, token: string, options: DialOptions = {}): Promise<Link> {
  const { connectTimeoutMs = 10_000, signal, identity = DEFAULT_IDENTITY } = options;
  return new Promise((resolve, reject) => {
    const where = describeAddress(address);
    if ('host' in address && !address.secure && !isLoopback(address.host) && !options.carriesData) {
      throw new ShoalError('INVALID_ARGUMENT', `a link to ${where} leaves the host, so it must use TLS`);
    }
    signal?.throwIfAborted();
    const socket = open(address, token, identity);
    const watchdog = new Watchdog(connectTimeoutMs, () => fail(new Error(`no answer within ${connectTimeoutMs} ms`)));
    const abort = (): void => fail(signal?.reason);
    const settle = (): void => {
      watchdog.stop();
      signal?.removeEventListener('abort', abort);
    };
    const end = (error: ShoalError): void => {
      settle();
      socket.destroy();
      reject(error);
    };
    const fail = (cause: unknown): void => {
      end(
        isRefusedToken(cause)
          ? new ShoalError('UNAUTHORIZED', `${where} does not share this token`, { cause })
          : new ShoalError('UNREACHABLE', `cannot reach ${where}: ${messageOf(cause)}`, { cause }),
      );
    };
    signal?.addEventListener('abort', abort);
    const dialledAt = performance.now();
    let roundTripMs: number | undefined;
    socket.once('connect', () => {
      if ('host' in address) roundTripMs = performance.now() - dialledAt;
      watchdog.stop();
      socket.setKeepAlive(true, connectTimeoutMs);
    });
    socket.once('secureConnect', () => {
      // A listener that answers with a certificate has proved nothing about the key.
      if (!(socket as TLSSocket).isSessionReused()) fail(new Error('it offers a certificate, so it is not Shoal'));
    });

    const nonce = createToken();
    const webSocket = new (webSockets().WebSocket)('ws://shoal/', {
      ...WEBSOCKET_OPTIONS,
      createConnection: () => socket,
      headers: {
        [IDENTITY_HEADER]: identity,
        [NONCE_HEADER]: nonce,
        [PROOF_HEADER]: sign(token, 'knock', nonce),
        [PROTOCOL_HEADER]: String(PROTOCOL),
      },
      // Masking guards proxies, and there are none between hosts that dial each other. A zero mask saves a pass over the data.
      generateMask: () => {},
    });
    webSocket.on('error', fail);
    webSocket.once('unexpected-response', (_request, { statusCode }) => {
      fail(statusCode === 401 ? new RefusedToken() : new Error(`it answered with HTTP status ${statusCode}`));
    });
    webSocket.once('upgrade', ({ headers }) => {
      if (!isSigned(token, 'welcome', nonce, headers[PROOF_HEADER])) return fail(new RefusedToken());
      const protocol = protocolOf(headers[PROTOCOL_HEADER]);
      if (protocol !== PROTOCOL) return end(versionMismatch(where, protocol, PROTOCOL));
      webSocket.once('open', () => {
        settle();
        if (options.carriesData) reuseReadBuffer(socket);
        const link = new SocketLink(webSocket, socket, roundTripMs);
        link.send([Buffer.from(sign(token, 'answer', String(headers[NONCE_HEADER])))]);
        resolve(link);
      });
    });
  });
}

/** Dials all the addresses at once and keeps the first that proves the token. */
export async function dialAny<A extends Address>(
  addresses: readonly A[],
  token: string,
  options: DialOptions = {},
): Promise<{ link: Link; address: A }> {
  const losers = new AbortController();
  const signal = AbortSignal.any(options.signal ? [losers.signal, options.signal] : [losers.signal]);
  const attempts = addresses.map(async (address) => {
    const link = await dial(address, token, { ...options, signal });
    if (losers.signal.aborted) link.destroy();
    losers.abort();
    return { link, address };
  });
  return Promise.any(attempts).catch(({ errors }: AggregateError) => {
    throw (
      errors.find((error) => error?.code === 'VERSION_MISMATCH') ??
      new ShoalError('UNREACHABLE', errors.map(messageOf).join('; ') || 'there is no address to dial')
    );
  });
}

class RefusedToken extends Error {}

/** A listener with another key sends one of two alerts, by its version of OpenSSL. Other TLS errors may pass. */
function isRefusedToken(cause: unknown): boolean {
  return cause instanceof RefusedToken || /alert (illegal parameter|decrypt error)/.test(messageOf(cause));
}

function open(address: Address, token: string, identity: string): Socket {
  if ('path' in address) return connect(address.path);
  const { host, port, secure } = address;
  if (!secure) return connect({ host, port });
  return process.getBuiltinModule('node:tls').connect({
    ...TLS_OPTIONS,
    host,
    port,
    // An empty list trusts no certificate, and saves loading the system's.
    ca: [],
    pskCallback: () => ({ psk: presharedKey(token), identity }),
    checkServerIdentity: () => undefined,
  });
}
