import nodeModule from 'node:module';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { entryUrl } from '@shoal/base';
import { BUNDLE_LAYOUT, importBundled } from './bundled-modules.ts';
import { Snapshot, type Sources } from './snapshot.ts';

/** Node 26 deprecates `register`. Its successor exists earlier, but broke CommonJS modules in some releases. */
const SYNCHRONOUS_HOOKS_FROM = 26;

// Global, because a job may import another copy of Shoal than the one that runs it.
const SNAPSHOT = Symbol.for('shoal.snapshot');
const globals = globalThis as { [SNAPSHOT]?: Snapshot };

let hooks: Promise<MessagePort | undefined> | undefined;

/** The code of this process, if it is Shoal that loads it and not the user's own program. */
export function loadedSnapshot(): Snapshot | undefined {
  return globals[SNAPSHOT];
}

/** Imports a user's module. Given the `sources` that a driver found, it refuses any other version of them. */
export async function importModule(url: string, sources?: Sources): Promise<Record<string, unknown>> {
  const bundle = process.env[BUNDLE_LAYOUT.variable];
  if (bundle) return importBundled(bundle, url);
  globals[SNAPSHOT] ??= checkRequires(new Snapshot());
  const snapshot = globals[SNAPSHOT];
  if (sources) snapshot.checkSameAs(url, sources);
  const graph = snapshot.graphOf(url);
  // Hooks cost a thread, so they wait until a module needs them.
  if (graph.needsHooks) hooks ??= registerHooks(snapshot);
  (await hooks)?.postMessage(snapshot.pinsOf(url));
  const module = await import(url);
  // Hooks check each file as it loads. Without them, an edit could have come between the scan and the import.
  if (!hooks) for (const [path, digest] of graph.digests) snapshot.check(path, digest);
  return module;
}

/** Resolves with the port on which hooks in another thread take the digests of files. */
async function registerHooks(snapshot: Snapshot): Promise<MessagePort | undefined> {
  // From here on every file goes through the hooks, so Shoal's own are loaded first.
  await import(entryUrl('index').href);
  process.setSourceMapsEnabled(true);
  if (Number.parseInt(process.versions.node, 10) >= SYNCHRONOUS_HOOKS_FROM) {
    const { createHooks } = await import('./hooks.ts');
    const current = nodeModule as unknown as { registerHooks(hooks: object): void };
    current.registerHooks(
      createHooks(
        snapshot.resolver,
        (path) => snapshot.digestOf(path),
        (path, digest) => snapshot.noteLoaded(path, digest),
      ),
    );
    return undefined;
  }
  const { port1, port2 } = new MessageChannel();
  nodeModule.register(entryUrl('module-hooks'), {
    data: { port: port2, configs: snapshot.resolver.plainConfigs() },
    transferList: [port2],
  });
  snapshot.hooksPort = port1;
  return port1;
}

/** A task may call `require` long after its module was loaded, and `register` has no hook for that. */
function checkRequires(snapshot: Snapshot): Snapshot {
  const { extensions } = nodeModule.createRequire(import.meta.url);
  for (const extension of ['.js', '.json'] as const) {
    const load = extensions[extension];
    extensions[extension] = (module, path) => {
      snapshot.check(path);
      return load(module, path);
    };
  }
  return snapshot;
}
