import { type LoadTree, NO_SLOT } from './load-tree.ts';
import type { Area, SlotRange, Topology } from './topology.ts';

/** A partition to place. */
export interface Item {
  readonly index: number;
  readonly size: number;
  readonly area: Area;
  /** The slots inside its area whose host has a copy. */
  readonly localSlots: readonly SlotRange[];
  slot: number;
}

/** `item` takes `slot`, once it has been displaced by the move `after`. */
interface Move {
  readonly item: Item;
  readonly slot: number;
  readonly after?: Move;
}

/** Bounds the search for chains of moves. Running out costs some locality, and never a placement. */
const SEARCH_STEPS = 1_000_000;

/**
 * Fills areas from the innermost out. Areas are nested or disjoint, so whichever slots an inner area takes, the outer
 * ones have as many left: nothing is stranded. Within an area the largest item goes first, to a host with a copy
 * while that stays within a fair share, and otherwise to the lightest slot nearby.
 */
export class Placer {
  readonly #topology: Topology;
  readonly #tree: LoadTree;
  readonly #itemsBySlot: Set<Item>[];
  /** Slots and ranges that a search has been through. After a failure they stay, since they lead to no room. */
  readonly #searched = new Set<number | SlotRange>();
  #steps = SEARCH_STEPS;
  #fairLoad = 0;
  #oneEach = false;

  constructor(topology: Topology, tree: LoadTree) {
    this.#topology = topology;
    this.#tree = tree;
    this.#itemsBySlot = topology.evaluatorAt.map(() => new Set());
  }

  /** Places the items of one area, after those of every area inside it. An item keeps `NO_SLOT` if all are full. */
  fill(items: Item[]): void {
    items.sort((a, b) => b.size - a.size || Math.sign(b.localSlots.length) - Math.sign(a.localSlots.length));
    if (items.some((item) => item.localSlots.length > 0)) this.#measureFairShare(items);
    this.#searched.clear();
    for (const item of items) {
      if (item.localSlots.length > 0 && this.#placeLocally(item)) continue;
      const slot = this.#nearestSlot(item);
      if (slot !== NO_SLOT) this.#move(item, slot);
    }
  }

  /** A fair share is the most that a slot would carry if hosts played no part. */
  #measureFairShare(items: readonly Item[]): void {
    const tree = this.#tree;
    const slots: number[] = [];
    this.#fairLoad = 0;
    this.#oneEach = true;
    for (const { area, size } of items) {
      const slot = tree.lightest(area);
      if (slot === NO_SLOT) break;
      tree.add(slot, size);
      slots.push(slot);
      // The margin absorbs rounding in sums taken in another order.
      this.#fairLoad = Math.max(this.#fairLoad, tree.loads[slot] * (1 + 1e-12));
      this.#oneEach &&= tree.counts[slot] === 1;
    }
    for (const [i, slot] of slots.entries()) tree.remove(slot, items[i].size);
  }

  #hasRoom(slot: number, { size }: Item): boolean {
    if (slot === NO_SLOT || (this.#oneEach && this.#tree.counts[slot] > 0)) return false;
    return this.#tree.loads[slot] + size <= this.#fairLoad;
  }

  #lightestLocalSlot({ localSlots }: Item): number {
    let best = NO_SLOT;
    for (const range of localSlots) best = this.#tree.lighter(best, this.#tree.lightest(range));
    return best;
  }

  /** The slot with room that shares the longest prefix with a copy, or else the lightest of the item's area. */
  #nearestSlot(item: Item): number {
    const tree = this.#tree;
    let nearest = NO_SLOT;
    let depth = item.area.depth;
    for (const local of item.localSlots) {
      for (const area of this.#topology.areasAround[local.start]) {
        if (area.depth <= depth) break;
        const slot = tree.lightest(area);
        if (this.#hasRoom(slot, item)) [nearest, depth] = [slot, area.depth];
      }
    }
    if (nearest !== NO_SLOT) return nearest;
    const lightest = tree.lightest(item.area);
    const exact = tree.lightest(item.area.exact);
    return exact !== NO_SLOT && tree.loads[exact] === tree.loads[lightest] ? exact : lightest;
  }

  #placeLocally(item: Item): boolean {
    const slot = this.#lightestLocalSlot(item);
    const chain = this.#hasRoom(slot, item) ? { item, slot } : this.#findChain(item);
    for (let move = chain; move; move = move.after) this.#move(move.item, move.slot);
    return chain !== undefined;
  }

  /** Searches breadth first for moves that make room in one of the item's local slots, and cost no other item its locality. */
  #findChain(item: Item): Move | undefined {
    const queue: Move[] = [];
    this.#enqueue(queue, item, item.localSlots);
    for (const after of queue) {
      const excess = this.#tree.loads[after.slot] + after.item.size - this.#fairLoad;
      for (const placed of this.#itemsBySlot[after.slot]) {
        if (this.#steps-- <= 0) return undefined;
        if (placed.size < excess) continue;
        const isLocal = placed.localSlots.some(({ start, end }) => start <= after.slot && after.slot < end);
        const slot = isLocal ? this.#lightestLocalSlot(placed) : this.#nearestSlot(placed);
        if (this.#hasRoom(slot, placed) && !passesThrough(after, slot)) {
          this.#searched.clear();
          return { item: placed, slot, after };
        }
        this.#enqueue(queue, placed, isLocal ? placed.localSlots : [placed.area], after);
      }
    }
    return undefined;
  }

  #enqueue(queue: Move[], item: Item, ranges: readonly SlotRange[], after?: Move): void {
    for (const range of ranges) {
      if (this.#steps <= 0 || this.#searched.has(range)) continue;
      this.#searched.add(range);
      this.#steps -= range.end - range.start;
      for (let slot = range.start; slot < range.end; slot++) {
        if (!this.#searched.has(slot)) queue.push({ item, slot, after });
        this.#searched.add(slot);
      }
    }
  }

  #move(item: Item, slot: number): void {
    if (item.slot !== NO_SLOT) {
      this.#tree.remove(item.slot, item.size);
      this.#itemsBySlot[item.slot].delete(item);
    }
    item.slot = slot;
    this.#tree.add(slot, item.size);
    this.#itemsBySlot[slot].add(item);
  }
}

function passesThrough(last: Move, slot: number): boolean {
  for (let move: Move | undefined = last; move; move = move.after) {
    if (move.slot === slot) return true;
  }
  return false;
}
