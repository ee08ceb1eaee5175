// Heat spreads into a cold plate from its top edge. Each task holds one tile, and is in two groups: its row of tiles
// and its column. It swaps edges with its neighbours in both, until no cell anywhere changes by much.
//   shoal run examples/heat.ts -- [CELLS_PER_TILE_SIDE]
import { allReduce, channel, defineJob, defineTasks, type Group } from 'shoal';

const [ROWS, COLUMNS] = [2, 3];
const TOP_TEMPERATURE = 100;
const TOLERANCE = 0.01;

const operators = { edge: channel<number[]>(), largest: allReduce<number>('max') };

type Tile = number[][];

/** Gives the first edge to the previous member and the last to the next. Returns theirs, where there is one. */
async function swapEdges({ ops, members, rank }: Group<typeof operators>, first: number[], last: number[]) {
  const swap = async (peer: string | undefined, edge: number[]): Promise<number[] | undefined> => {
    if (!peer) return undefined;
    await ops.edge.send(peer, edge);
    return ops.edge.receive(peer);
  };
  return Promise.all([swap(members[rank - 1], first), swap(members[rank + 1], last)]);
}

export const tasks = defineTasks(import.meta.url, {
  async relax(task, { y, x, side }: { y: number; x: number; side: number }) {
    const row = await task.group(operators, `row-${y}`);
    const column = await task.group(operators, `column-${x}`);
    const cold = new Array<number>(side).fill(0);
    const hot = new Array<number>(side).fill(TOP_TEMPERATURE);
    let tile: Tile = cold.map(() => cold);

    for (let steps = 1; ; steps++) {
      const columnAt = (index: number): number[] => tile.map((cells) => cells[index]);
      const [[left = cold, right = cold], [above = hot, below = cold]] = await Promise.all([
        swapEdges(row, columnAt(0), columnAt(side - 1)),
        swapEdges(column, tile[0], tile[side - 1]),
      ]);
      const rows = [above, ...tile, below];
      let change = 0;
      tile = tile.map((cells, i) =>
        cells.map((old, j) => {
          const mean = (rows[i][j] + rows[i + 2][j] + (cells[j - 1] ?? left[i]) + (cells[j + 1] ?? right[i])) / 4;
          change = Math.max(change, Math.abs(mean - old));
          return mean;
        }),
      );
      // The largest in each row, and then the largest of those.
      if ((await column.ops.largest(await row.ops.largest(change))) < TOLERANCE) return { steps, tile };
    }
  },
});

export default defineJob(async (driver) => {
  const side = Number(driver.args[0] ?? 4);
  const declare = (name: string, count: number, size: number) =>
    Array.from({ length: count }, (_, index) => driver.groups.declare(`${name}-${index}`, { size, operators }));
  const rows = declare('row', ROWS, COLUMNS);
  const columns = declare('column', COLUMNS, ROWS);
  const evaluators = await driver.allocate({ count: ROWS * COLUMNS });

  // Ranks follow the order of submission, so neighbours on the plate are neighbours in their groups.
  const submitted = rows.map((row, y) =>
    columns.map((column, x) => {
      const options = { id: `tile-${y}-${x}`, groups: [row, column], input: { y, x, side } };
      return evaluators[y * COLUMNS + x].submit(tasks.relax, options).result;
    }),
  );
  const results = await Promise.all(submitted.map((row) => Promise.all(row)));
  const plate = results.flatMap((row) => row[0].tile.map((_, i) => row.flatMap(({ tile }) => tile[i])));
  return { steps: results[0][0].steps, plate };
});
