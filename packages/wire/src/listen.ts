import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { AddressInfo, Server, Socket } from 'node:net';
import { ShoalError } from '@shoal/base';
import { type Address, describeAddress, isLoopback } from './address.ts';
import {
  createToken,
  IDENTITY_HEADER,
  isSigned,
  NONCE_HEADER,
  PROOF_HEADER,
  presharedKey,
  sign,
  TLS_OPTIONS,
} from './handshake.ts';
import type { Link } from './link.ts';
import { parsePortRange, portsToTry } from './port-range.ts';
import { reuseReadBuffer } from './read-buffer.ts';
import { dismiss } from './session.ts';
import { SocketLink, WEBSOCKET_OPTIONS, webSockets } from './socket-link.ts';
import { PROTOCOL, PROTOCOL_HEADER, protocolOf, versionMismatch } from './version.ts';

export interface Listener<A extends Address = Address> {
  /** With the port filled in. */
  readonly address: A;
  /** Also destroys every link that it accepted. */
  close(): void;
}

/** A dialler may be computing between two steps of its handshake, so unproven sockets are limited by count, not time. */
const MAX_UNPROVEN_SOCKETS = 4096;
const NEVER_MS = 2 ** 31 - 1;

/** The token of each identity, for a listener that has several. */
export type Keyring = (identity: string) => string | undefined;

export interface ListenOptions {
  /** `FIRST-LAST`: what port 0 picks from, except on loopback, which no firewall between hosts affects. */
  readonly ports?: string;
  /** As for `dial`. */
  readonly carriesData?: boolean;
  maxMessageBytes?(identity: string): number | undefined;
  /** Gets the link of a dialler that holds a token but did not notice the mismatch itself. Default: dismisses it. */
  onMismatch?(link: Link, error: ShoalError, identity: string): void;
}

/** Accepts links from holders of a token. Port 0 picks a free port, and host '' means every interface, IPv4 and IPv6. */
export async function listen<A extends Address>(
  address: A,
  tokens: string | Keyring,
  onLink: (link: Link, identity: string) => void,
  {
    ports,
    carriesData,
    maxMessageBytes,
    onMismatch = (link, { message }) => dismiss(link, message),
  }: ListenOptions = {},
): Promise<Listener<A>> {
  // An unknown identity fails just as a wrong token does.
  const tokenOf = (identity: string): string =>
    typeof tokens === 'string' ? tokens : (tokens(identity) ?? createToken());
  const identityOf = (request: IncomingMessage): string => String(request.headers[IDENTITY_HEADER]);
  const httpOptions = { headersTimeout: 0, requestTimeout: 0, noDelay: true };
  const server =
    'secure' in address && address.secure
      ? process.getBuiltinModule('node:https').createServer({
          ...httpOptions,
          ...TLS_OPTIONS,
          handshakeTimeout: NEVER_MS,
          pskCallback: (_socket, identity) => presharedKey(tokenOf(identity)),
        })
      : process.getBuiltinModule('node:http').createServer(httpOptions);
  const upgrader = new (webSockets().WebSocketServer)({
    ...WEBSOCKET_OPTIONS,
    noServer: true,
    clientTracking: false,
  });
  const sockets = new Set<Socket>();
  const unproven = new Map<string | Socket, Socket>();
  // TLS wraps the accepted socket in another, so the two are matched by the remote end.
  const keyOf = (socket: Socket): string | Socket =>
    socket.remotePort ? `${socket.remoteAddress} ${socket.remotePort}` : socket;
  const challenges = new WeakMap<IncomingMessage, string>();

  server.on('connection', (socket: Socket) => {
    const key = keyOf(socket);
    sockets.add(socket);
    unproven.set(key, socket);
    socket.once('close', () => {
      sockets.delete(socket);
      unproven.delete(key);
    });
    if (unproven.size > MAX_UNPROVEN_SOCKETS) unproven.values().next().value?.destroy();
  });
  server.on('request', (_request, response) => response.writeHead(426, { connection: 'close' }).end());
  upgrader.on('headers', (headers, request) => {
    const welcome = sign(tokenOf(identityOf(request)), 'welcome', String(request.headers[NONCE_HEADER]));
    headers.push(
      `${PROOF_HEADER}: ${welcome}`,
      `${NONCE_HEADER}: ${challenges.get(request)}`,
      `${PROTOCOL_HEADER}: ${PROTOCOL}`,
    );
  });
  server.on('upgrade', (request: IncomingMessage, socket: Socket, head: Buffer) => {
    const identity = identityOf(request);
    const token = tokenOf(identity);
    if (!isSigned(token, 'knock', String(request.headers[NONCE_HEADER]), request.headers[PROOF_HEADER])) {
      socket.on('error', () => socket.destroy());
      socket.end('HTTP/1.1 401 Unauthorized\r\nConnection: close\r\n\r\n', () => socket.destroy());
      return;
    }
    const challenge = createToken();
    challenges.set(request, challenge);
    // The upgrade reads this before it returns.
    upgrader.options.maxPayload = maxMessageBytes?.(identity) ?? WEBSOCKET_OPTIONS.maxPayload;
    upgrader.handleUpgrade(request, socket, head, (webSocket) => {
      if (carriesData && head.length === 0) reuseReadBuffer(socket);
      webSocket.on('error', () => webSocket.terminate());
      webSocket.once('message', (answer: Buffer) => {
        if (!isSigned(token, 'answer', challenge, answer.subarray(0, 128))) return webSocket.terminate();
        unproven.delete(keyOf(socket));
        const link = new SocketLink(webSocket, socket);
        const protocol = protocolOf(request.headers[PROTOCOL_HEADER]);
        if (protocol === PROTOCOL) onLink(link, identity);
        else onMismatch(link, versionMismatch('the other side', PROTOCOL, protocol), identity);
      });
    });
  });

  // Failing to accept one caller leaves the listener as it was.
  server.on('error', () => {});
  await bind(server, address, ports);
  return {
    address: 'path' in address ? address : { ...address, port: (server.address() as AddressInfo).port },
    close(): void {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

async function bind(server: Server, address: Address, ports: string | undefined): Promise<void> {
  const where = 'path' in address ? address : { host: address.host || undefined, port: address.port };
  const inRange = ports !== undefined && 'port' in address && address.port === 0 && !isLoopback(address.host);
  for (const choice of inRange ? portsToTry(parsePortRange(ports)).map((port) => ({ port })) : [{}]) {
    try {
      await once(server.listen({ ...where, ...choice, backlog: MAX_UNPROVEN_SOCKETS }), 'listening');
      return;
    } catch (cause) {
      const { code, message } = cause as NodeJS.ErrnoException;
      if (inRange && code === 'EADDRINUSE') continue;
      throw new ShoalError('UNREACHABLE', `cannot listen on ${describeAddress(address)}: ${message}`, { cause });
    }
  }
  throw new ShoalError('UNREACHABLE', `cannot listen: all the ports ${ports} are in use, and each evaluator needs one`);
}
