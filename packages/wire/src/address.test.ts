import { isLinux } from '@shoal/base';
import { expect, test } from 'vitest';
import { socketBeside } from './address.ts';

const PLAIN = { host: '127.0.0.1', port: 4000, secure: false };

test.runIf(isLinux())('a plain port has a Unix socket of its own for each token', () => {
  const socket = socketBeside(PLAIN, 'secret');
  expect(socket?.path).toMatch(/^\0shoal-[0-9a-f]{64}$/);
  expect(socketBeside({ ...PLAIN, host: 'localhost' }, 'secret')).toEqual(socket);
  expect(socketBeside({ ...PLAIN, port: 4001 }, 'secret')).not.toEqual(socket);
  expect(socketBeside(PLAIN, 'other')).not.toEqual(socket);
});

test('a port that other hosts may dial has no Unix socket', () => {
  expect(socketBeside({ ...PLAIN, secure: true }, 'secret')).toBeUndefined();
});
