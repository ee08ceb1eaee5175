const specimens: object[] = [];

/**
 * Readers and writers live for one call. When a full collection finds no instance of a class, V8 drops its layout and
 * all the code optimized for it, and the next calls run several times slower. One empty instance prevents that.
 */
export function keepLayout(specimen: object): void {
  specimens.push(specimen);
}
