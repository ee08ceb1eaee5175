import { invalid, listNames } from '@shoal/base';
import type { DriverEvents } from './types.ts';

type Listener = (...args: never[]) => unknown;

/** The driver's events. An error in a listener, thrown or rejected, goes to `onError` and holds up no other. */
export class Events {
  private readonly listeners: Record<keyof DriverEvents, readonly Listener[]> = {
    evaluatorAllocated: [],
    evaluatorFailed: [],
    taskRunning: [],
    taskCompleted: [],
    taskFailed: [],
    taskMessage: [],
  };

  constructor(private readonly onError: (error: unknown) => void) {}

  on(event: keyof DriverEvents, listener: Listener): void {
    if (typeof listener !== 'function') throw invalid('the listener', 'a function', listener);
    this.listeners[event] = [...this.listenersOf(event), listener];
  }

  off(event: keyof DriverEvents, listener: Listener): void {
    this.listeners[event] = this.listenersOf(event).filter((other) => other !== listener);
  }

  /** Returns whether anyone listens. */
  emit<E extends keyof DriverEvents>(event: E, ...args: DriverEvents[E]): boolean {
    const listeners = this.listeners[event];
    for (const listener of listeners) this.call(listener as (...args: DriverEvents[E]) => unknown, ...args);
    return listeners.length > 0;
  }

  /** Runs a user's callback as a listener is run. */
  call<Args extends unknown[]>(callback: (...args: Args) => unknown, ...args: Args): void {
    try {
      const outcome = callback(...args);
      if (outcome instanceof Promise) outcome.catch(this.onError);
    } catch (error) {
      this.onError(error);
    }
  }

  private listenersOf(event: keyof DriverEvents): readonly Listener[] {
    if (Object.hasOwn(this.listeners, event)) return this.listeners[event];
    throw invalid('the event', `one of ${listNames(Object.keys(this.listeners))}`, event);
  }
}
