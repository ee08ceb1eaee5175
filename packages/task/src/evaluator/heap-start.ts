/**
 * V8 counts the memory of new arrays towards the limit of its old generation, which starts small. A task whose calls
 * return large arrays would have a full collection every 20 MB or so, though a minor one frees them. From this size on
 * the limit grows as usual, and V8 keeps it within half of any maximum.
 */
import { givenFlag, setFlag } from '../values/v8-flags.ts';

const NAME = '--initial-old-space-size';
/** It goes ahead of the job's own flags, which win. */
export const HEAP_START_FLAG = `${NAME}=96`;

/**
 * For a process that was started with the flag, whose heap has read it by now. While any V8 flag is set, Node compiles
 * its own modules instead of taking them from its cache. A task's children should not inherit it either.
 */
export function dropHeapStartFlag(): void {
  process.execArgv = process.execArgv.filter((flag, index) => index > 0 || flag !== HEAP_START_FLAG);
  if (givenFlag(NAME) === undefined) setFlag(`${NAME}=0`);
}

/** For the threads that this process goes on to start. */
export function setHeapStartFlag(): void {
  if (givenFlag(NAME) === undefined) setFlag(HEAP_START_FLAG);
}
