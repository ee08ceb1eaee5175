/** Starts the names of a data set's tasks and groups. A name outlasts a driver, which a flag on a handle would not. */
export const BACKGROUND_PREFIX = 'data-set@';

/** Such a task waits by design and recovers by itself, so the job neither waits for it nor hears of it. */
export function isBackground(name: string): boolean {
  return name.startsWith(BACKGROUND_PREFIX);
}
