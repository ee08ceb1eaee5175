import { getOrInsert, normalizeLocation, patternsMatching } from '@shoal/base';

/** Where an evaluator runs. */
export interface EvaluatorSite {
  readonly host: string;
  readonly location: string;
}

/** The slots from `start` up to, but not including, `end`. */
export interface SlotRange {
  start: number;
  end: number;
}

/** The slots that one pattern matches. Two areas are either nested or disjoint. */
export interface Area extends SlotRange {
  readonly depth: number;
  /** The slots at the pattern itself, rather than below it. */
  readonly exact: SlotRange;
}

/** Sorts evaluators by location and host, so that each pattern matches one range. A slot is a position in that order. */
export class Topology {
  /** The index of the evaluator in each slot. */
  readonly evaluatorAt: number[] = [];
  readonly slotOf: number[] = [];
  /** The areas that hold each slot, innermost first. */
  readonly areasAround: Area[][] = [];
  readonly #areas = new Map<string, Area>();
  readonly #hosts = new Map<string, SlotRange[]>();

  constructor(evaluators: readonly EvaluatorSite[]) {
    const sites = evaluators.map(({ host, location }, index) => {
      const patterns = patternsMatching(location);
      // NUL sorts first, which keeps /dc1/r1 next to /dc1 although /dc1-b exists.
      const order = `${patterns[0].replace(/\/$/, '').replaceAll('/', '\0')}\0\0${host}`;
      return { index, host: host.toLowerCase(), patterns, order };
    });
    sites.sort((a, b) => Number(a.order > b.order) - Number(a.order < b.order));
    for (const [slot, { index, host, patterns }] of sites.entries()) {
      this.evaluatorAt[slot] = index;
      this.slotOf[index] = slot;
      const areas = patterns.map((pattern, up) => this.#extendArea(pattern, patterns.length - 1 - up, slot));
      areas[0].exact.end = slot + 1;
      this.areasAround[slot] = areas;
      this.#extendHost(host, slot);
    }
  }

  areaOf(pattern: string): Area | undefined {
    return this.#areas.get(pattern) ?? this.#areas.get(normalizeLocation(pattern));
  }

  /** The slots on any of `hosts` that lie inside `area`. */
  slotsOn(hosts: readonly string[], area: Area): SlotRange[] {
    const found: SlotRange[] = [];
    for (const host of hosts) {
      for (const range of this.#hosts.get(host) ?? this.#hosts.get(host.toLowerCase()) ?? []) {
        const start = Math.max(range.start, area.start);
        const end = Math.min(range.end, area.end);
        if (start < end) found.push(start === range.start && end === range.end ? range : { start, end });
      }
    }
    return found;
  }

  #extendArea(pattern: string, depth: number, slot: number): Area {
    const area = this.#areas.get(pattern) ?? { start: slot, end: slot, depth, exact: { start: slot, end: slot } };
    area.end = slot + 1;
    this.#areas.set(pattern, area);
    return area;
  }

  #extendHost(host: string, slot: number): void {
    const ranges = getOrInsert(this.#hosts, host, () => []);
    const last = ranges.at(-1);
    if (last?.end === slot) last.end++;
    else ranges.push({ start: slot, end: slot + 1 });
  }
}
