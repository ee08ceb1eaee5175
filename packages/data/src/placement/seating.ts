import { type LoadTree, NO_SEAT } from './load-tree.ts';
import type { Area, Span, Topology } from './topology.ts';

/** A partition to place. */
export interface Piece {
  readonly index: number;
  readonly size: number;
  readonly area: Area;
  /** The seats inside its area whose host has a copy. */
  readonly homes: readonly Span[];
  seat: number;
}

/** `piece` takes `seat`, once it has been pushed out of its own by the move `after`. */
interface Move {
  readonly piece: Piece;
  readonly seat: number;
  readonly after?: Move;
}

/** Bounds the search for chains of moves. Running out costs some locality, and never a placement. */
const SEARCH_STEPS = 1_000_000;

/**
 * Fills areas from the innermost out. Areas are nested or apart, so whichever seats an inner area takes, the outer
 * ones have as many left: nothing is stranded. Within an area the largest piece goes first, to a host with a copy
 * while that stays within a fair share, and otherwise to the lightest seat nearby.
 */
export class Seating {
  readonly #topology: Topology;
  readonly #tree: LoadTree;
  readonly #residents: Set<Piece>[];
  /** Seats and spans that a search has been through. After a failure they stay, since they lead to no room. */
  readonly #searched = new Set<number | Span>();
  #steps = SEARCH_STEPS;
  #fairLoad = 0;
  #oneEach = false;

  constructor(topology: Topology, tree: LoadTree) {
    this.#topology = topology;
    this.#tree = tree;
    this.#residents = topology.evaluatorAt.map(() => new Set());
  }

  /** Seats the pieces of one area, after those of every area inside it. A piece keeps `NO_SEAT` if all are full. */
  fill(pieces: Piece[]): void {
    pieces.sort((a, b) => b.size - a.size || Math.sign(b.homes.length) - Math.sign(a.homes.length));
    if (pieces.some((piece) => piece.homes.length > 0)) this.#measureFairShare(pieces);
    this.#searched.clear();
    for (const piece of pieces) {
      if (piece.homes.length > 0 && this.#seatAtHome(piece)) continue;
      const seat = this.#nearestSeat(piece);
      if (seat !== NO_SEAT) this.#move(piece, seat);
    }
  }

  /** A fair share is the most that a seat would carry if hosts played no part. */
  #measureFairShare(pieces: readonly Piece[]): void {
    const tree = this.#tree;
    const seats: number[] = [];
    this.#fairLoad = 0;
    this.#oneEach = true;
    for (const { area, size } of pieces) {
      const seat = tree.lightest(area);
      if (seat === NO_SEAT) break;
      tree.add(seat, size);
      seats.push(seat);
      // The margin absorbs rounding in sums taken in another order.
      this.#fairLoad = Math.max(this.#fairLoad, tree.loads[seat] * (1 + 1e-12));
      this.#oneEach &&= tree.counts[seat] === 1;
    }
    for (const [i, seat] of seats.entries()) tree.remove(seat, pieces[i].size);
  }

  #hasRoom(seat: number, { size }: Piece): boolean {
    if (seat === NO_SEAT || (this.#oneEach && this.#tree.counts[seat] > 0)) return false;
    return this.#tree.loads[seat] + size <= this.#fairLoad;
  }

  #lightestHome({ homes }: Piece): number {
    let best = NO_SEAT;
    for (const span of homes) best = this.#tree.lighter(best, this.#tree.lightest(span));
    return best;
  }

  /** The seat with room that shares the longest prefix with a copy, or else the lightest of the piece's area. */
  #nearestSeat(piece: Piece): number {
    const tree = this.#tree;
    let nearest = NO_SEAT;
    let depth = piece.area.depth;
    for (const home of piece.homes) {
      for (const area of this.#topology.areasAround[home.start]) {
        if (area.depth <= depth) break;
        const seat = tree.lightest(area);
        if (this.#hasRoom(seat, piece)) [nearest, depth] = [seat, area.depth];
      }
    }
    if (nearest !== NO_SEAT) return nearest;
    const lightest = tree.lightest(piece.area);
    const exact = tree.lightest(piece.area.exact);
    return exact !== NO_SEAT && tree.loads[exact] === tree.loads[lightest] ? exact : lightest;
  }

  #seatAtHome(piece: Piece): boolean {
    const seat = this.#lightestHome(piece);
    const chain = this.#hasRoom(seat, piece) ? { piece, seat } : this.#findChain(piece);
    for (let move = chain; move; move = move.after) this.#move(move.piece, move.seat);
    return chain !== undefined;
  }

  /** Searches breadth first for moves that make room at one of the piece's homes, and take no other from its own. */
  #findChain(piece: Piece): Move | undefined {
    const queue: Move[] = [];
    this.#enqueue(queue, piece, piece.homes);
    for (const after of queue) {
      const excess = this.#tree.loads[after.seat] + after.piece.size - this.#fairLoad;
      for (const resident of this.#residents[after.seat]) {
        if (this.#steps-- <= 0) return undefined;
        if (resident.size < excess) continue;
        const atHome = resident.homes.some(({ start, end }) => start <= after.seat && after.seat < end);
        const seat = atHome ? this.#lightestHome(resident) : this.#nearestSeat(resident);
        if (this.#hasRoom(seat, resident) && !passesThrough(after, seat)) {
          this.#searched.clear();
          return { piece: resident, seat, after };
        }
        this.#enqueue(queue, resident, atHome ? resident.homes : [resident.area], after);
      }
    }
    return undefined;
  }

  #enqueue(queue: Move[], piece: Piece, spans: readonly Span[], after?: Move): void {
    for (const span of spans) {
      if (this.#steps <= 0 || this.#searched.has(span)) continue;
      this.#searched.add(span);
      this.#steps -= span.end - span.start;
      for (let seat = span.start; seat < span.end; seat++) {
        if (!this.#searched.has(seat)) queue.push({ piece, seat, after });
        this.#searched.add(seat);
      }
    }
  }

  #move(piece: Piece, seat: number): void {
    if (piece.seat !== NO_SEAT) {
      this.#tree.remove(piece.seat, piece.size);
      this.#residents[piece.seat].delete(piece);
    }
    piece.seat = seat;
    this.#tree.add(seat, piece.size);
    this.#residents[seat].add(piece);
  }
}

function passesThrough(last: Move, seat: number): boolean {
  for (let move: Move | undefined = last; move; move = move.after) {
    if (move.seat === seat) return true;
  }
  return false;
}
