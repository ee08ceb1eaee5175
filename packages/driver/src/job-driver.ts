import { invalid } from '@shoal/base';
import { GroupHandle } from '@shoal/registry';
import { createStore } from './driver-store.ts';
import { LOAD, type Loadable, type LoadContext } from './loadable.ts';
import type { DriverParts } from './parts.ts';
import type { DriverPersistence } from './restart/driver-persistence.ts';
import { Spawner } from './spawner.ts';
import type { Driver } from './types.ts';

/** The driver as a job sees it. Only one that can be restarted has `persistence`. */
export function createJobDriver(parts: DriverParts, persistence?: DriverPersistence): Driver {
  const { settings, lifecycle, events, registry, pool } = parts;
  const spawner = new Spawner(parts, persistence?.spawns);
  const groups: Driver['groups'] = {
    declare: (name, options) => new GroupHandle(registry, registry.declare(name, options), name),
  };
  const context: LoadContext = {
    settings,
    groups,
    get closed(): boolean {
      return lifecycle.closed;
    },
    allocate: (request) => pool.allocate(request, { daemon: true }),
    isFree: ({ id }) => pool.find(id)?.free === true,
    onLongStep({ id }, listener): void {
      const evaluator = pool.find(id);
      if (evaluator) evaluator.onLongStep = listener;
    },
    release: async ({ id }, reason) => pool.find(id)?.shutDown(reason, true),
  };
  const driver: Driver & { load(definition: Loadable, ...args: never[]): Promise<unknown> } = {
    args: settings.args,
    groups,
    store: createStore(persistence?.values, persistence?.store),
    restart: persistence?.recovery?.restart,
    allocate: (request) => pool.allocate(request),
    spawn: spawner.spawn.bind(spawner) as Driver['spawn'],
    offers: (options) => pool.feed.offers(options),
    idle: () => lifecycle.idle(),
    async load(definition, ...args): Promise<unknown> {
      if (!definition?.[LOAD]) throw invalid('the steps', 'what defineMapReduce returned', definition);
      return definition[LOAD](driver, context, ...args);
    },
    on(event, listener): typeof driver {
      persistence?.recovery?.checkListener(event);
      events.on(event, listener as () => void);
      return driver;
    },
    off(event, listener): typeof driver {
      events.off(event, listener as () => void);
      return driver;
    },
  };
  return driver;
}
