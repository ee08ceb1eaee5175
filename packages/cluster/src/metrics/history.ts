import type { Labels, Sample } from './sample.ts';

export const SAMPLE_INTERVAL_MS = 15_000;
export const TIERS = ['latest', 'recent', 'history'] as const;
/** Which samples to get: the last one, five minutes at 15 s, or 72 hours at 1 h. */
export type Tier = (typeof TIERS)[number];

/** Each interval keeps its last sample, which suits gauges and running totals alike. */
const RETENTION = {
  recent: { intervalMs: SAMPLE_INTERVAL_MS, spanMs: 5 * 60_000 },
  history: { intervalMs: 3_600_000, spanMs: 72 * 3_600_000 },
} as const;

/** One sample of a metric. */
export interface Point {
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly value: number;
}

/** The samples of one metric with one set of labels. */
export interface Series {
  readonly name: string;
  readonly labels: Labels;
  /** Oldest first. */
  readonly points: Point[];
}

interface StoredSeries {
  readonly name: string;
  readonly labels: Labels;
  latest: Point;
  readonly recent: Point[];
  readonly history: Point[];
}

/** Has no clock: the master calls `record` at least every `SAMPLE_INTERVAL_MS`, and gives the time. */
export class MetricsHistory {
  readonly #maxSeries: number;
  /** The series in the last record. */
  readonly #live = new Map<string, StoredSeries>();
  /** In the order that they ended. */
  readonly #ended = new Map<string, StoredSeries>();

  /** Past `maxSeries`, series that have ended make room, oldest first, and then new ones go unrecorded. */
  constructor(maxSeries = 20_000) {
    this.#maxSeries = maxSeries;
  }

  /** The number of series held. */
  get size(): number {
    return this.#live.size + this.#ended.size;
  }

  /** `samples` is everything there is at `now`: a series that it leaves out has ended, until it appears again. */
  record(now: number, samples: Iterable<Sample>): void {
    const present = new Map(Array.from(samples, (sample) => [keyOf(sample), sample]));
    for (const [key, series] of this.#live) {
      if (present.has(key)) continue;
      this.#live.delete(key);
      this.#ended.set(key, series);
    }
    for (const [key, { name, labels, value }] of present) {
      if (!this.#live.has(key) && this.#live.size >= this.#maxSeries) continue;
      const latest = { time: now, value };
      const known = this.#live.get(key) ?? this.#ended.get(key);
      const series = known ?? { name, labels: { ...labels }, latest, recent: [], history: [] };
      series.latest = latest;
      append(series.recent, latest, RETENTION.recent);
      append(series.history, latest, RETENTION.history);
      this.#ended.delete(key);
      this.#live.set(key, series);
    }
    for (const [key, { latest }] of this.#ended) {
      if (this.size <= this.#maxSeries && now - latest.time < RETENTION.history.spanMs) break;
      this.#ended.delete(key);
    }
  }

  /** The series whose names start with `prefix`. Ended series have no latest point. */
  query(now: number, tier: Tier, prefix = ''): Series[] {
    const pointsOf = (series: StoredSeries): Point[] =>
      tier === 'latest' ? [series.latest] : series[tier].filter(({ time }) => now - time < RETENTION[tier].spanMs);
    return [...this.#live.values(), ...(tier === 'latest' ? [] : this.#ended.values())]
      .filter(({ name }) => name.startsWith(prefix))
      .map((series) => ({ name: series.name, labels: series.labels, points: pointsOf(series) }))
      .filter(({ points }) => points.length > 0);
  }
}

function keyOf({ name, labels = {} }: Sample): string {
  return JSON.stringify([name, Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1))]);
}

function append(points: Point[], point: Point, { intervalMs, spanMs }: { intervalMs: number; spanMs: number }): void {
  const intervalOf = ({ time }: Point): number => Math.floor(time / intervalMs);
  const interval = intervalOf(point);
  // The new point replaces the one in its interval, and any later ones if the clock was set back.
  while (points.length > 0 && intervalOf(points[points.length - 1]) >= interval) points.pop();
  points.push(point);
  while (interval - intervalOf(points[0]) >= spanMs / intervalMs) points.shift();
}
