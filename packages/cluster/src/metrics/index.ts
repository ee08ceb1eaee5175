/**
 * The master's metrics. It describes the present as a list of `Sample`s, and hands that list to
 * `MetricsHistory.record` at least every `SAMPLE_INTERVAL_MS`, and to `prometheusText` on each scrape.
 */
export {
  type HistoryOptions,
  MetricsHistory,
  type Point,
  SAMPLE_INTERVAL_MS,
  type Series,
  TIERS,
  type Tier,
} from './history.ts';
export { prometheusText } from './prometheus.ts';
export type { Labels, Sample } from './sample.ts';
