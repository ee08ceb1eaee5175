import { expect, test } from 'vitest';
import { drawCells } from './counted-plan.ts';

const names = (cells) => cells.map(({ operator, sizeClass }) => `${operator} ${sizeClass}`);

test('a seed decides the sizes and the order of 36 cells, and never their counts', () => {
  expect(drawCells(1, 3)).toEqual(drawCells(1, 3));
  expect(names(drawCells(1, 3))).not.toEqual(names(drawCells(2, 3)));
  const classes = { '10 B': [10, 2000], '3 KB': [3e3, 2000], '150 KB': [15e4, 200], '4 MB': [4e6, 20] };
  for (let seed = 0; seed < 10; seed++) {
    const cells = drawCells(seed, 3);
    expect(new Set(names(cells)).size).toBe(36);
    for (const { sizeClass, bytesPerMember, calls, warmUpCalls } of cells) {
      const [bytes, count] = classes[sizeClass];
      expect([calls, warmUpCalls]).toEqual([count, count / 10]);
      expect(bytesPerMember).toBeGreaterThanOrEqual(bytes / 2 - 2);
      expect(bytesPerMember).toBeLessThanOrEqual(bytes * 2);
    }
  }
});
