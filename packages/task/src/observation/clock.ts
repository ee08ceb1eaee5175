/** Makes a function that reads the host's monotonic clock, which all its processes share, in milliseconds. */
export function hostClock(): () => number {
  // The narrowest of a few tries, since the first is slow and any may be interrupted.
  const tries = Array.from({ length: 5 }, () => {
    const before = performance.now();
    const host = Number(process.hrtime.bigint()) / 1e6;
    return { origin: host - before, width: performance.now() - before };
  });
  const [{ origin }] = tries.sort((left, right) => left.width - right.width);
  return () => origin + performance.now();
}
