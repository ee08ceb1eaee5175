import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { onLines } from './subprocess.ts';

test('a write that fails after the last line was read does not end this process', async () => {
  const stream = new PassThrough();
  const lines: string[] = [];
  onLines(stream, (line) => lines.push(line));
  await once(stream.end('last\n'), 'end');
  expect(lines).toEqual(['last']);
  expect(() => stream.emit('error', new Error('write EPIPE'))).not.toThrow();
});
