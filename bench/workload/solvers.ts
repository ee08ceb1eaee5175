/** Two solvers of Poisson's equation on a grid that is zero at its edges, and is cut by rows between two members. */
export const COLUMNS = 256;
/** A solve stops well short of convergence, where its numbers would become denormal and slow. */
export const STEPS = 200;
export const TIMED_SOLVES = 10;

/** The calls of a member. Without them, a solver does the same computing on its own rows. */
export interface Calls {
  partner: string;
  halo: { send(to: string, row: Float64Array): Promise<void>; receive(from: string): Promise<Float64Array> };
  sum(value: number): Promise<number>;
}

/** A member's rows. Each array has a halo row above and below them, and its first and last columns are edges. */
export interface Block {
  rows: number;
  source: Float64Array;
  arrays: Float64Array[];
  /** The row that the partner needs, and the halo row that it fills. */
  edgeRow: number;
  haloRow: number;
}

export function createBlock(rows: number, rank: number): Block {
  const [source, ...arrays] = Array.from({ length: 5 }, () => new Float64Array((rows + 2) * COLUMNS));
  for (let row = 1; row <= rows; row++) {
    for (let column = 1; column < COLUMNS - 1; column++) {
      source[row * COLUMNS + column] = 1 + (((rank * rows + row) * 7 + column * 3) % 11);
    }
  }
  return { rows, source, arrays, edgeRow: rank === 0 ? rows : 1, haloRow: rank === 0 ? rows + 1 : 0 };
}

/** A Jacobi sweep. Returns the sum of the squared changes. */
function relax(from: Float64Array, to: Float64Array, source: Float64Array, rows: number): number {
  let sum = 0;
  for (let row = 1; row <= rows; row++) {
    for (let i = row * COLUMNS + 1, end = i + COLUMNS - 2; i < end; i++) {
      const value = (from[i - 1] + from[i + 1] + from[i - COLUMNS] + from[i + COLUMNS] + source[i]) / 4;
      const change = value - from[i];
      to[i] = value;
      sum += change * change;
    }
  }
  return sum;
}

/** Applies the Laplacian. Returns the dot product of `from` and `to`. */
function multiply(from: Float64Array, to: Float64Array, rows: number): number {
  let sum = 0;
  for (let row = 1; row <= rows; row++) {
    for (let i = row * COLUMNS + 1, end = i + COLUMNS - 2; i < end; i++) {
      to[i] = 4 * from[i] - from[i - 1] - from[i + 1] - from[i - COLUMNS] - from[i + COLUMNS];
      sum += from[i] * to[i];
    }
  }
  return sum;
}

/** Sets `to` to `base + factor * step` between the halos. Returns the sum of its squares. */
function addScaled(to: Float64Array, base: Float64Array, factor: number, step: Float64Array): number {
  let sum = 0;
  for (let i = COLUMNS, end = to.length - COLUMNS; i < end; i++) {
    to[i] = base[i] + factor * step[i];
    sum += to[i] * to[i];
  }
  return sum;
}

async function stencil({ rows, source, arrays, edgeRow, haloRow }: Block, calls?: Calls): Promise<number> {
  let [grid, next] = [arrays[0].fill(0), arrays[1].fill(0)];
  let residual = 0;
  for (let step = 0; step < STEPS; step++) {
    if (calls) {
      await calls.halo.send(calls.partner, grid.subarray(edgeRow * COLUMNS, (edgeRow + 1) * COLUMNS));
      grid.set(await calls.halo.receive(calls.partner), haloRow * COLUMNS);
    }
    residual = relax(grid, next, source, rows);
    if (calls) residual = await calls.sum(residual);
    [grid, next] = [next, grid];
  }
  return residual;
}

async function conjugateGradient({ rows, source, arrays, edgeRow, haloRow }: Block, calls?: Calls): Promise<number> {
  const [solution, residual, direction, product] = arrays;
  solution.fill(0);
  direction.set(source);
  let squares = addScaled(residual, source, 0, source);
  if (calls) squares = await calls.sum(squares);
  for (let step = 0; step < STEPS; step++) {
    if (calls) {
      await calls.halo.send(calls.partner, direction.subarray(edgeRow * COLUMNS, (edgeRow + 1) * COLUMNS));
      direction.set(await calls.halo.receive(calls.partner), haloRow * COLUMNS);
    }
    let curvature = multiply(direction, product, rows);
    if (calls) curvature = await calls.sum(curvature);
    addScaled(solution, solution, squares / curvature, direction);
    let nextSquares = addScaled(residual, residual, -squares / curvature, product);
    if (calls) nextSquares = await calls.sum(nextSquares);
    addScaled(direction, residual, nextSquares / squares, direction);
    squares = nextSquares;
  }
  return squares;
}

/** Each solves from the start, and returns its last squared residual. */
export const SOLVERS = { stencil, 'conjugate gradient': conjugateGradient };
export type SolverName = keyof typeof SOLVERS;

export interface SolverPlan {
  solver: SolverName;
  /** Of each member. */
  rows: number;
  hasCalls: boolean;
}

export interface SolverResult {
  microsPerStep: number;
  residual: number;
}

export async function timeSolver(
  { solver, rows, hasCalls }: SolverPlan,
  rank: number,
  given: Calls,
  barrier: () => Promise<unknown>,
): Promise<SolverResult> {
  const calls = hasCalls ? given : undefined;
  const block = createBlock(rows, rank);
  let residual = await SOLVERS[solver](block, calls);
  await barrier();
  const start = performance.now();
  for (let i = 0; i < TIMED_SOLVES; i++) residual = await SOLVERS[solver](block, calls);
  await barrier();
  return { microsPerStep: ((performance.now() - start) * 1000) / (TIMED_SOLVES * STEPS), residual };
}
