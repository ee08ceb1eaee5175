import { groupBy } from '@shoal/base';
import type { Sample } from './sample.ts';

/** The body and content type of a scrape. Its registry is its own, so a series that has ended is not left behind. */
export async function prometheusText(samples: readonly Sample[]): Promise<{ contentType: string; text: string }> {
  const { Counter, Gauge, Registry } = await import('prom-client');
  const registry = new Registry();
  for (const [name, family] of groupBy(samples, ({ name }) => name)) {
    const labelNames = [...new Set(family.flatMap(({ labels = {} }) => Object.keys(labels)))];
    const settings = { name, help: family[0].help || name, labelNames, registers: [registry] };
    const metric = family[0].kind === 'counter' ? new Counter(settings) : new Gauge(settings);
    for (const { labels = {}, value } of family) metric.inc(labels, value);
  }
  return { contentType: registry.contentType, text: await registry.metrics() };
}
