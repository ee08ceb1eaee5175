import { type CallOptions, checkName, invalid, ShoalError } from '@shoal/base';
import { decode } from '@shoal/codec';
import { encodeValue, type Operators, type TaskDefinition } from '@shoal/task';
import type { DriverCore } from './core.ts';
import { GroupHandle } from './groups/group-handle.ts';
import { LOAD, type Loadable, type LoadContext } from './loadable.ts';
import { spawn } from './spawn.ts';
import type {
  DeclaredGroup,
  Driver,
  DriverEvents,
  DriverStore,
  Evaluator,
  EvaluatorRequest,
  GroupOptions,
  Offer,
  Restart,
  SpawnOptions,
} from './types.ts';

const MAX_KEY_LENGTH = 2000;
const MAX_STORED_BYTES = 512 * 2 ** 20;

/** The driver as a job sees it. */
export class JobDriver implements Driver {
  readonly args: readonly string[];
  readonly groups: Driver['groups'];
  readonly store: DriverStore;
  readonly restart: Restart | undefined;
  readonly #core: DriverCore;

  constructor(core: DriverCore) {
    this.#core = core;
    this.args = core.settings.args;
    this.store = storeOf(core);
    this.restart = core.continuity?.recovery?.restart;
    this.groups = {
      declare: <O extends Operators>(name: string, options: GroupOptions<O>): DeclaredGroup =>
        new GroupHandle(core.registry, core.registry.declare(name, options), name),
    };
  }

  allocate(request: EvaluatorRequest & CallOptions): Promise<Evaluator[]> {
    return this.#core.pool.allocate(request);
  }

  spawn<I, R, Out>(task: TaskDefinition<I, R, never, Out>, options: SpawnOptions<I, Out>): Promise<R[]> {
    return spawn(
      this.#core,
      task as TaskDefinition<unknown, unknown>,
      options as SpawnOptions<unknown, unknown>,
    ) as Promise<R[]>;
  }

  async load(definition: Loadable, ...args: never[]): Promise<unknown> {
    if (!definition?.[LOAD]) throw invalid('the steps', 'what defineMapReduce returned', definition);
    return definition[LOAD](this, loadContextOf(this.#core, this.groups), ...args);
  }

  offers(options?: CallOptions): AsyncIterable<Offer> {
    return this.#core.pool.feed.offers(options);
  }

  idle(): Promise<void> {
    return this.#core.quiet(true);
  }

  on<E extends keyof DriverEvents>(event: E, listener: (...args: DriverEvents[E]) => void): this {
    this.#core.continuity?.recovery?.checkListener(event);
    this.#core.events.on(event, listener as () => void);
    return this;
  }

  off<E extends keyof DriverEvents>(event: E, listener: (...args: DriverEvents[E]) => void): this {
    this.#core.events.off(event, listener as () => void);
    return this;
  }
}

function loadContextOf(core: DriverCore, groups: Driver['groups']): LoadContext {
  const { settings, pool } = core;
  return {
    settings,
    groups,
    get closed(): boolean {
      return core.closed;
    },
    allocate: (request) => pool.allocate(request, undefined, true),
    isFree: ({ id }) => !core.closed && pool.find(id)?.free === true,
    release: async ({ id }, reason) => pool.find(id)?.shutDown(reason, settings.graceMs, true),
  };
}

function storeOf({ continuity }: DriverCore): DriverStore {
  const values = continuity?.values ?? new Map<string, Uint8Array>();
  return {
    async get(key): Promise<unknown> {
      const bytes = values.get(key);
      return bytes && decode(bytes);
    },
    async set(key, value): Promise<void> {
      checkKey(key);
      const bytes = encodeValue(value, `the value of ${key}`);
      if (bytes.length > MAX_STORED_BYTES) {
        throw new ShoalError(
          'LIMIT_EXCEEDED',
          `the value of ${key} has ${bytes.length} bytes, and the limit is 512 MiB`,
        );
      }
      values.set(key, bytes);
      await continuity?.store(key, bytes);
    },
    async delete(key): Promise<void> {
      checkKey(key);
      values.delete(key);
      await continuity?.store(key, undefined);
    },
  };
}

function checkKey(key: string): void {
  checkName('the key', key);
  if (key.length > MAX_KEY_LENGTH || !key.isWellFormed()) {
    throw invalid('the key', `at most ${MAX_KEY_LENGTH} characters of well-formed Unicode`, key);
  }
}
