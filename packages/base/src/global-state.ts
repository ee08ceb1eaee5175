/** State that every copy of Shoal in this thread shares, since a job may import another than the one that runs it. */
export function globalState<T>(name: string, create: () => T): T {
  const globals = globalThis as Record<symbol, T>;
  const key = Symbol.for(`shoal.${name}`);
  globals[key] ??= create();
  return globals[key];
}
