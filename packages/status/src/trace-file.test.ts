import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createTrace, readEvents, TraceFile } from './trace-file.ts';

test('a trace that is copied in pieces while it grows is always JSON, and ends up the same', () => {
  const folder = mkdtempSync(join(tmpdir(), 'shoal-trace-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [from, to] = ['from', 'to'].map((name) => join(folder, name));
  const name = fc.string({ unit: fc.constantFrom('é', ',', '\n', ']', '}', '😀'), maxLength: 10 });
  const property = fc.property(fc.array(fc.array(name)), fc.integer({ min: 60, max: 300 }), (batches, maxBytes) => {
    const [source, copy] = [from, to].map((path) => new TraceFile(createTrace(path).path));
    const copyPiece = () => {
      const events = readEvents(from, copy.length, maxBytes);
      copy.append(events);
      expect(JSON.parse(readFileSync(to, 'utf8')).traceEvents).toBeDefined();
      return events !== '';
    };
    for (const names of batches) {
      source.append(names.map((name) => `,\n${JSON.stringify({ name })}`).join(''));
      copyPiece();
    }
    while (copyPiece());
    for (const file of [source, copy]) file.close();
    expect(readFileSync(to, 'utf8')).toBe(readFileSync(from, 'utf8'));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
