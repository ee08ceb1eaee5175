import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { ShoalError } from '@shoal/base';
import type { WebSocket } from 'ws';
import { type Link, LinkReceiver, MAX_MESSAGE_BYTES } from './link.ts';
import { deferWriteErrors } from './write-errors.ts';

export const WEBSOCKET_OPTIONS = { perMessageDeflate: false, maxPayload: MAX_MESSAGE_BYTES + 1024 } as const;

/** The kernel probes an idle link, so a partition shows even while both threads are busy. */
const KEEP_ALIVE_MS = 2000;

let library: typeof import('ws') | undefined;

/** Loaded on first use, and through `require`: the ES wrapper of ws takes three times as long to load. */
export function webSockets(): typeof import('ws') {
  library ??= createRequire(import.meta.url)('ws') as typeof import('ws');
  return library;
}

export class SocketLink extends LinkReceiver implements Link {
  readonly localHost: string | undefined;

  constructor(
    private readonly webSocket: WebSocket,
    private readonly socket: Socket,
    readonly roundTripMs?: number,
  ) {
    super();
    this.localHost = socket.localAddress?.replace(/^::ffff:(?=\d+\.)/, '');
    socket.setKeepAlive(true, KEEP_ALIVE_MS);
    deferWriteErrors(socket);
    webSocket.on('message', (bytes: Buffer) => this.arrived(bytes));
    webSocket.on('error', (error) => this.destroy(new ShoalError('BAD_FRAME', error.message, { cause: error })));
    webSocket.on('close', () => this.closed(new ShoalError('UNREACHABLE', 'the link closed')));
  }

  get backlog(): number {
    return this.socket.writableLength;
  }

  get bytesRead(): number {
    return this.socket.bytesRead;
  }

  send(messages: readonly Uint8Array[], written?: () => void): void {
    const last = messages.length - 1;
    this.socket.cork();
    for (let index = 0; index <= last; index++) {
      this.webSocket.send(messages[index], index === last ? written : undefined);
    }
    this.socket.uncork();
  }

  end(): void {
    this.socket.destroySoon();
  }

  destroy(reason = new ShoalError('UNREACHABLE', 'the link was closed')): void {
    this.webSocket.terminate();
    this.closed(reason);
  }
}
