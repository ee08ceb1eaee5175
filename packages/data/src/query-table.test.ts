import fc from 'fast-check';
import { expect, test } from 'vitest';
import { QueryTable } from './query-table.ts';

test('the table holds what a Map would, however ids collide', () => {
  const id = fc.tuple(fc.constantFrom(0, 1024, 2048, 2 ** 32, 2 ** 52), fc.nat(2)).map(([high, low]) => high + low);
  const property = fc.property(fc.array(fc.tuple(id, fc.boolean()), { maxLength: 60, size: 'max' }), (steps) => {
    const table = new QueryTable<{ id: number }>();
    const model = new Map<number, { id: number }>();
    for (const [id, adds] of steps) {
      expect(table.get(id)).toBe(model.get(id));
      if (!adds) {
        table.delete(id);
        model.delete(id);
      } else if (!model.has(id)) {
        const entry = { id };
        table.add(entry);
        model.set(id, entry);
      }
    }
    expect([table.size, table.list()]).toEqual([model.size, [...model.values()].sort((a, b) => a.id - b.id)]);
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});
