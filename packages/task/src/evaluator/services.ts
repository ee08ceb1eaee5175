import { invalid } from '@shoal/base';

/** What `defineService` returns. `task.service` gives its state. */
export interface Service<S> {
  start(): S | Promise<S>;
  stop?(state: S): void | Promise<void>;
}

/** State that an evaluator keeps between tasks. It starts on first use, and stops when the evaluator closes. */
export function defineService<S>(start: () => S | Promise<S>, stop?: (state: S) => void | Promise<void>): Service<S> {
  if (typeof start !== 'function') throw invalid('start', 'a function', start);
  if (stop !== undefined && typeof stop !== 'function') throw invalid('stop', 'a function', stop);
  return Object.freeze({ start, stop });
}

/** The services that one evaluator has started. */
export class Services {
  private readonly states = new Map<Service<unknown>, Promise<unknown>>();

  /** `onNeedStop` is called when a service that has a `stop` has started. */
  constructor(private readonly onNeedStop: () => void) {}

  get<S>(service: Service<S>): Promise<S> {
    const known = this.states.get(service);
    if (known) return known as Promise<S>;
    const state = Promise.resolve().then(() => service.start());
    this.states.set(service, state);
    state.then(
      () => service.stop && this.onNeedStop(),
      // The next task may have better luck.
      () => this.states.delete(service),
    );
    return state;
  }

  /** In reverse order of first use. One that fails does not keep the others from stopping. */
  async stopAll(onError: (error: unknown) => void): Promise<void> {
    for (const [service, state] of [...this.states].reverse()) {
      await state.then((started) => service.stop?.(started)).catch(onError);
    }
  }
}
