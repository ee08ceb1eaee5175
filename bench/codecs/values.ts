// The values that the codecs are timed on. They load in a browser too.

export interface Cell {
  name: string;
  /** JSON texts. Each is parsed, as a program's data mostly is, and goes in a message of its own. */
  texts: string[];
  /** So large that one call is a whole sample, and the call that is checked is the warm-up. */
  isHuge?: boolean;
}

export function times<T>(length: number, make: (i: number) => T): T[] {
  return Array.from({ length }, (_, i) => make(i));
}

export function cell(name: string, values: unknown[]): Cell {
  return { name, texts: values.map((value) => JSON.stringify(value)) };
}

/** Evenly spread over [0, 1), and the same in each run. */
function noise(i: number): number {
  const mixed = Math.imul(i + 1, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
}

function pick<T>(choices: T[], i: number): T {
  return choices[Math.floor(noise(i) * choices.length)];
}

function token(length: number, seed: number): string {
  return times(length, (i) => pick([...'abcdefghijklmnopqrstuvwxyz0123456789'], seed * 131 + i)).join('');
}

function event(i: number): object {
  const common = { at: 1_700_000_000_000 + i * 137, user: `u-${token(8, i)}` };
  if (i % 3 === 0) return { type: 'click', ...common, x: i % 1920, y: i % 1080, target: `button-${i % 40}` };
  if (i % 3 === 1)
    return { type: 'view', ...common, path: `/items/${token(12, i)}`, ms: noise(i) * 900, cached: i > 99 };
  return { type: 'order', ...common, item: { sku: token(10, i), price: 9.99 + i }, tags: ['new', 'gift'] };
}

function lockfile(count: number): object {
  const name = (i: number): string => `${i % 5 === 0 ? '@scope/' : ''}${token(5 + (i % 9), i)}`;
  const version = (i: number): string => `${i % 9}.${i % 23}.${i % 7}`;
  const ranges = (length: number, seed: number): object =>
    Object.fromEntries(
      times(length, (j) => Math.floor(noise(seed + j) * count)).map((k) => [name(k), `^${version(k)}`]),
    );
  const entry = (i: number): object => ({
    version: version(i),
    resolved: `https://registry.example/${name(i)}/-/${name(i)}-${version(i)}.tgz`,
    integrity: `sha512-${token(86, i)}==`,
    ...(noise(i) < 0.6 && { dev: true }),
    license: pick(['MIT', 'MIT', 'ISC', 'Apache-2.0'], i),
    ...(noise(i + 1e4) < 0.5 && { dependencies: ranges(1 + (i % 6), i * 7) }),
    ...(noise(i + 2e4) < 0.1 && { bin: { [name(i)]: 'bin/cli.js' } }),
    ...(noise(i + 3e4) < 0.6 && { engines: { node: `>=${10 + (i % 9)}` } }),
    ...(noise(i + 4e4) < 0.2 && { funding: { url: `https://funding.example/${name(i)}` } }),
  });
  const packages = Object.fromEntries(times(count, (i) => [`node_modules/${name(i)}`, entry(i)]));
  return { name: 'app', lockfileVersion: 3, requires: true, packages };
}

function mixedRow(i: number): object {
  return {
    id: i,
    name: `${pick(['Ada', 'Grace', 'José', 'Linus', 'Margaret', 'Ken', 'Barbara', 'Dennis'], i)} ${token(7, i)}`,
    email: `${token(9, i)}@example.com`,
    score: noise(i) * 100,
    active: i % 3 === 0,
    manager: i % 4 === 0 ? null : i >> 2,
    tags: times(i % 4, (j) => pick(['red', 'green', 'blue', 'amber'], i + j)),
    ...(i % 5 === 0 && { address: { city: `City ${i % 13}`, zip: 10_000 + i } }),
  };
}

/** The four kinds of value that the codec's target names. */
export function targetCells(): Cell[] {
  return [
    cell('Small events', times(300, event)),
    cell('A lockfile', [lockfile(600)]),
    cell('Mixed rows', [times(2000, mixedRow)]),
    cell('Arrays of numbers', [{ floats: times(10_000, noise), integers: times(10_000, (i) => (noise(i) * 1e5) | 0) }]),
  ];
}

export function smallestCell(): Cell {
  return cell(
    'Readings',
    times(300, (i) => ({ sensor: `s-${i % 50}`, sequence: i, value: noise(i), ok: true })),
  );
}

export function largestCell(): Cell {
  const rows = JSON.stringify(times(20_000, mixedRow)).slice(1, -1);
  return { name: 'Many mixed rows', texts: [`[${times(22, () => rows).join()}]`], isHuge: true };
}
