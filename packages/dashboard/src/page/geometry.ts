/** Where the members of a group go on a canvas. */
import type { Route } from '@shoal/status';

export const WIDTH = 520;
const MARGIN = 26;
const MAX_RADIUS = 11;
/** A tree with more leaves than this is drawn radially. */
const MAX_UPRIGHT_LEAVES = 24;
const MAX_UPRIGHT_DEPTH = 6;
const MAX_NAMED_LEAVES = 7;
const MAX_NAMED_ON_CIRCLE = 16;

export interface Position {
  readonly x: number;
  readonly y: number;
  /** Where its name goes. */
  readonly side: 'left' | 'right' | 'below';
}

export interface Arrangement {
  readonly height: number;
  readonly radius: number;
  /** There is room for every name. */
  readonly named: boolean;
  /** By rank. */
  readonly positions: readonly Position[];
}

export function arrange(route: Route | undefined, size: number): Arrangement {
  if (!route) return inRows([...Array(size).keys()]);
  if (route.shape === 'tree') return asTree(route);
  return route.shape === 'chain' || size < 3 ? inRows(route.order, true) : onCircle(route.order);
}

/** With `winding`, every other row runs backwards, so that neighbours stay together. */
function inRows(order: readonly number[], winding = false): Arrangement {
  const named = order.length <= 18;
  const columns = named
    ? Math.ceil(order.length / Math.ceil(order.length / 6))
    : Math.ceil(Math.sqrt(2.2 * order.length));
  const rows = Math.ceil(order.length / columns);
  const step = named ? Math.min(110, WIDTH / columns) : (WIDTH - MARGIN) / columns;
  const rise = named ? 62 : step;
  const height = Math.max(100, rows * rise + MARGIN);
  const positions: Position[] = [];
  for (const [index, rank] of order.entries()) {
    const row = Math.floor(index / columns);
    const column = winding && row % 2 === 1 ? columns - 1 - (index % columns) : index % columns;
    const x = WIDTH / 2 + (column - (columns - 1) / 2) * step;
    positions[rank] = { x, y: height / 2 - 6 + (row - (rows - 1) / 2) * rise, side: 'below' };
  }
  return { height, radius: Math.min(MAX_RADIUS, step / 4), named, positions };
}

function onCircle(order: readonly number[]): Arrangement {
  const named = order.length <= MAX_NAMED_ON_CIRCLE;
  const height = order.length <= 8 ? 190 : named ? 260 : 340;
  const positions: Position[] = [];
  const reach = height / 2 - (named ? 18 : MARGIN);
  for (const [index, rank] of order.entries()) positions[rank] = polar((index + 0.5) / order.length, reach, height);
  return { height, radius: radiusFor((2 * Math.PI * reach) / order.length), named, positions };
}

function asTree({ order, links }: Route): Arrangement {
  const parents = new Map(links.map(([parent, child]) => [child, parent]));
  const inner = new Set(parents.values());
  const depths = new Map<number | undefined, number>([[undefined, -1]]);
  for (const rank of order) depths.set(rank, (depths.get(parents.get(rank)) as number) + 1);
  const leaves = order.filter((rank) => !inner.has(rank));
  if (leaves.length === 1) return inRows(order, true);
  // The first and the last leaf below each member. Children come after their parents, so this goes backwards.
  const spans = new Map<number | undefined, [number, number]>(leaves.map((rank, index) => [rank, [index, index]]));
  for (const rank of order.toReversed()) {
    const [first, last] = spans.get(rank) as [number, number];
    spans.set(parents.get(rank), [first, spans.get(parents.get(rank))?.[1] ?? last]);
  }
  const depth = Math.max(...depths.values());
  const upright = leaves.length <= MAX_UPRIGHT_LEAVES && depth <= MAX_UPRIGHT_DEPTH;
  const height = upright ? Math.max(190, 56 * (depth + 1)) : 340;
  const reach = height / 2 - MARGIN / 2;
  const positions: Position[] = [];
  for (const rank of order) {
    const [first, last] = spans.get(rank) as [number, number];
    const across = ((first + last) / 2 + 0.5) / leaves.length;
    const down = (depths.get(rank) as number) / depth;
    positions[rank] = upright
      ? { x: across * WIDTH, y: MARGIN + down * (height - 2.4 * MARGIN), side: inner.has(rank) ? 'right' : 'below' }
      : polar(across, down * reach, height, 1.45);
  }
  const spacing = (upright ? WIDTH : 2 * Math.PI * reach) / leaves.length;
  return { height, radius: radiusFor(spacing), named: upright && leaves.length <= MAX_NAMED_LEAVES, positions };
}

/** `turn` goes clockwise from the top, from 0 to 1. */
function polar(turn: number, distance: number, height: number, stretch = 1): Position {
  const angle = 2 * Math.PI * turn;
  const [x, y] = [WIDTH / 2 + stretch * distance * Math.sin(angle), height / 2 - distance * Math.cos(angle)];
  const [outward, inward] = turn <= 0.5 ? (['right', 'left'] as const) : (['left', 'right'] as const);
  // A stretched drawing fills the width, and leaves no room for names outside it.
  return { x, y, side: stretch === 1 ? outward : inward };
}

function radiusFor(spacing: number): number {
  return Math.max(1.6, Math.min(MAX_RADIUS, 0.36 * spacing));
}
