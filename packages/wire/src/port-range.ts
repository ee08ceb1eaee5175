import { invalid } from '@shoal/base';

/** Both ends are included. */
export interface PortRange {
  readonly first: number;
  readonly last: number;
}

/** Reads `FIRST-LAST`. */
export function parsePortRange(text: string): PortRange {
  const [first, last] = /^(\d+)-(\d+)$/.exec(text)?.slice(1).map(Number) ?? [0, 0];
  if (first >= 1 && first <= last && last <= 65_535) return { first, last };
  throw invalid('ports', "a range such as '50000-50999'", text);
}

/** The range that was given, or else the site's, from SHOAL_PORTS. Throws if it is malformed. */
export function resolvePorts(given: string | undefined): string | undefined {
  const ports = given ?? (process.env.SHOAL_PORTS || undefined);
  if (ports !== undefined) parsePortRange(ports);
  return ports;
}

/** Each port once, from a random one on, so that processes which start together seldom try the same. */
export function portsToTry({ first, last }: PortRange): number[] {
  const count = last - first + 1;
  const start = Math.floor(Math.random() * count);
  return Array.from({ length: count }, (_, step) => first + ((start + step) % count));
}
