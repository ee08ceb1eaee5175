import type { Socket } from 'node:net';
import { finished } from 'node:stream';

type WriteCallback = (error?: NodeJS.ErrnoException | null) => void;

/**
 * A write to a peer that has gone makes Node destroy the socket, with the peer's last messages still unread. This
 * holds that error back until they have been read, which takes no waiting: the connection has ended.
 */
export function deferWriteErrors(socket: Socket): void {
  const { _write, _writev } = socket;
  const deferring =
    (callback: WriteCallback): WriteCallback =>
    (error) => {
      if (error?.code !== 'EPIPE' && error?.code !== 'ECONNRESET') callback(error);
      else finished(socket, { writable: false }, () => callback(error));
    };
  socket._write = (chunk, encoding, callback): void => _write.call(socket, chunk, encoding, deferring(callback));
  socket._writev = (chunks, callback): void => _writev?.call(socket, chunks, deferring(callback));
}
