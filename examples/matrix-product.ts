// Multiplies two square matrices on a 2 x 2 grid of tasks, by SUMMA (van de Geijn and Watts). The tasks split their group
// into rows and columns. In step k, column k broadcasts its blocks of A along the rows, and row k its blocks of B down
// the columns.
//   shoal run examples/matrix-product.ts -- [BLOCK_SIDE]
import { broadcast, defineJob, defineTasks } from 'shoal';

const GRID = 2;
const operators = { block: broadcast<Float64Array>() };

/** The matrices are made up, so that each task can make its own blocks. */
export const entryOfA = (row: number, column: number): number => (3 * row + column) % 7;
export const entryOfB = (row: number, column: number): number => ((row + 1) * column) % 5;

export const tasks = defineTasks(import.meta.url, {
  async multiply(task, side: number) {
    const grid = await task.group({});
    const [y, x] = [Math.floor(grid.rank / GRID), grid.rank % GRID];
    const row = await grid.split(y, operators);
    const column = await grid.split(x, operators);

    const blockOf = (entry: typeof entryOfA): Float64Array =>
      Float64Array.from({ length: side * side }, (_, at) =>
        entry(y * side + Math.floor(at / side), x * side + (at % side)),
      );
    const share = async (
      { ops, members, rank }: typeof row,
      step: number,
      own: Float64Array,
    ): Promise<Float64Array> => {
      const root = members[step];
      if (rank !== step) return ops.block.receive({ root });
      await ops.block.send(own, { root });
      return own;
    };

    const [ownA, ownB] = [blockOf(entryOfA), blockOf(entryOfB)];
    const product = new Float64Array(side * side);
    for (let step = 0; step < GRID; step++) {
      const [a, b] = await Promise.all([share(row, step, ownA), share(column, step, ownB)]);
      for (let i = 0; i < side; i++) {
        for (let k = 0; k < side; k++) {
          for (let j = 0; j < side; j++) product[i * side + j] += a[i * side + k] * b[k * side + j];
        }
      }
    }
    return product;
  },
});

export default defineJob(async (driver) => {
  const side = Number(driver.args[0] ?? 2);
  const blocks = await driver.spawn(tasks.multiply, { count: GRID * GRID, operators: {}, input: () => side });
  return Array.from({ length: GRID * side }, (_, row) => {
    const [y, start] = [Math.floor(row / side), (row % side) * side];
    return blocks.slice(y * GRID, (y + 1) * GRID).flatMap((block) => [...block.subarray(start, start + side)]);
  });
});
