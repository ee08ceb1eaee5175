import { normalizeLocation, patternsMatching } from '@shoal/base';

/** Where an evaluator runs. */
export interface EvaluatorSite {
  readonly host: string;
  readonly location: string;
}

/** The seats from `start` up to, but not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

/** The seats that one pattern matches. Two areas are either nested or apart. */
export interface Area extends Span {
  readonly depth: number;
  /** The seats at the pattern itself, rather than below it. */
  readonly exact: Span;
}

/** Seats evaluators in a row, ordered by location and host, so that each pattern matches one unbroken span. */
export class Topology {
  /** The index of the evaluator in each seat. */
  readonly evaluatorAt: number[] = [];
  readonly seatOf: number[] = [];
  /** The areas that hold each seat, innermost first. */
  readonly areasAround: Area[][] = [];
  readonly #areas = new Map<string, Area>();
  readonly #hosts = new Map<string, Span[]>();

  constructor(evaluators: readonly EvaluatorSite[]) {
    const sites = evaluators.map(({ host, location }, index) => {
      const patterns = patternsMatching(location);
      // NUL sorts first, which keeps /dc1/r1 next to /dc1 although /dc1-b exists.
      const order = `${patterns[0].replace(/\/$/, '').replaceAll('/', '\0')}\0\0${host}`;
      return { index, host: host.toLowerCase(), patterns, order };
    });
    sites.sort((a, b) => Number(a.order > b.order) - Number(a.order < b.order));
    for (const [seat, { index, host, patterns }] of sites.entries()) {
      this.evaluatorAt[seat] = index;
      this.seatOf[index] = seat;
      const areas = patterns.map((pattern, up) => this.#extendArea(pattern, patterns.length - 1 - up, seat));
      areas[0].exact.end = seat + 1;
      this.areasAround[seat] = areas;
      this.#extendHost(host, seat);
    }
  }

  areaOf(pattern: string): Area | undefined {
    return this.#areas.get(pattern) ?? this.#areas.get(normalizeLocation(pattern));
  }

  /** The seats on any of `hosts` that lie inside `area`. */
  seatsOn(hosts: readonly string[], area: Area): Span[] {
    const found: Span[] = [];
    for (const host of hosts) {
      for (const span of this.#hosts.get(host) ?? this.#hosts.get(host.toLowerCase()) ?? []) {
        const start = Math.max(span.start, area.start);
        const end = Math.min(span.end, area.end);
        if (start < end) found.push(start === span.start && end === span.end ? span : { start, end });
      }
    }
    return found;
  }

  #extendArea(pattern: string, depth: number, seat: number): Area {
    const area = this.#areas.get(pattern) ?? { start: seat, end: seat, depth, exact: { start: seat, end: seat } };
    area.end = seat + 1;
    this.#areas.set(pattern, area);
    return area;
  }

  #extendHost(host: string, seat: number): void {
    const spans = this.#hosts.get(host) ?? [];
    const last = spans.at(-1);
    if (last?.end === seat) last.end++;
    else spans.push({ start: seat, end: seat + 1 });
    this.#hosts.set(host, spans);
  }
}
