import { EventEmitter, getEventListeners } from 'node:events';
import { readdirSync } from 'node:fs';
import { Session } from 'node:inspector/promises';

/** What one thread holds. `resident`, `descriptors` and `threads` are those of its process. */
export interface Census {
  readonly resident: number;
  readonly descriptors?: number;
  readonly threads?: number;
  readonly heap?: number;
  readonly buffers?: number;
  readonly listeners?: number;
}

const HANDOVER = Symbol.for('shoal.soak.census');
/** An EventTarget does not list its event types. */
const TARGET_EVENTS = ['abort', 'message', 'messageerror', 'close'];

/** A full census collects the garbage first. Any other leaves the thread as it is, and has only resident memory. */
export async function takeCensus(full: boolean): Promise<Census> {
  if (!full) return { resident: process.memoryUsage.rss() };
  const listeners = await countListeners();
  const { rss, heapUsed, external } = process.memoryUsage();
  return {
    resident: rss,
    descriptors: readdirSync('/proc/self/fd').length,
    threads: readdirSync('/proc/self/task').length,
    heap: heapUsed,
    buffers: external,
    listeners,
  };
}

/** Searches the heap, and so finds the emitters that no API exposes. */
async function countListeners(): Promise<number> {
  let count = 0;
  for (const emitter of await liveInstances(EventEmitter)) {
    for (const name of emitter.eventNames()) count += EventEmitter.prototype.listenerCount.call(emitter, name);
  }
  for (const target of await liveInstances(EventTarget)) {
    try {
      for (const name of TARGET_EVENTS) count += getEventListeners(target, name).length;
    } catch {
      // Node has objects that inherit from EventTarget and were never set up as one.
    }
  }
  return count;
}

async function liveInstances<T extends object>({ prototype }: new () => T): Promise<T[]> {
  const handover: { prototype: object; found: T[] } = { prototype, found: [] };
  const expression = `globalThis[Symbol.for('${HANDOVER.description}')]`;
  const session = new Session();
  session.connect();
  Reflect.set(globalThis, HANDOVER, handover);
  try {
    const { result } = await session.post('Runtime.evaluate', { expression: `${expression}.prototype` });
    const { objects } = await session.post('Runtime.queryObjects', { prototypeObjectId: result.objectId ?? '' });
    const functionDeclaration = `function () { ${expression}.found = this; }`;
    await session.post('Runtime.callFunctionOn', { objectId: objects.objectId, functionDeclaration });
  } finally {
    Reflect.deleteProperty(globalThis, HANDOVER);
    session.disconnect();
  }
  // The prototypes of subclasses are found too.
  return handover.found.filter((each) => !Object.hasOwn(each, 'constructor'));
}
