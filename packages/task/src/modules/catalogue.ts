/**
 * The definitions of this process, and how one that another process made is found among them. A name is not enough:
 * a factory gives one name to many closures, and an evaluator's import may take other branches than the driver's.
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { entryUrl, getOrInsert, globalState, ShoalError, tryCall } from '@shoal/base';
import { sourceUrl } from './bundled-modules.ts';
import { callSiteOf, type Definer, pathOf } from './call-site.ts';
import { digest } from './digest.ts';
import { isScript, needsTranspiling } from './file-kinds.ts';
import { loadedSnapshot } from './import-module.ts';
import { Snapshot, type Sources } from './snapshot.ts';

/** How an evaluator finds a task's function. */
export interface TaskAddress {
  readonly moduleUrl: string;
  readonly name: string;
  readonly origin?: Origin;
  /** Absent in a bundle, which cannot change. */
  readonly sources?: Sources;
  /** The module is the script that its process was started with. */
  readonly isMain?: true;
}

/** Where a definition was made, and from what. */
interface Origin {
  /** What compiled the module. It is 'other' under tsx or a test runner. */
  readonly loader: 'files' | 'bundle' | 'other';
  /** Of the call site and the functions' text, so it compares only between processes with the same loader. */
  readonly fingerprint: string;
  /** The call site by lines of the source, which compares between any loaders. */
  readonly lines: string | undefined;
  /** Another definition has the same name and lines. */
  sharesLines: boolean;
  /** How often this process made the same definition before, by loading the module again. */
  readonly copy: number;
}

export interface Definition<Run> {
  readonly name: string;
  readonly run: Run;
  /** The user's functions and settings behind `run`. */
  readonly parts: readonly unknown[];
}

interface Entry {
  readonly address: TaskAddress & { readonly origin: Origin };
  readonly run: unknown;
  /** Equal for the definitions that one run of the module's top level made. */
  readonly load: unknown;
  readonly stack: string;
}

const modules = globalState('definitions', () => new Map<string, Entry[]>());

const requireHere = createRequire(entryUrl('index'));
const { cache: commonJsModules } = requireHere;
let recentSnapshot: Snapshot | undefined;

/** A user's own program may load a module again after an edit, so there a snapshot lasts for one synchronous run. */
function currentSnapshot(): Snapshot {
  if (!recentSnapshot) {
    recentSnapshot = new Snapshot();
    queueMicrotask(() => {
      recentSnapshot = undefined;
    });
  }
  return recentSnapshot;
}

export function addDefinitions(url: string, definitions: Definition<unknown>[], definer: Definer): TaskAddress[] {
  const moduleUrl = sourceUrl(url);
  const isBundled = moduleUrl !== url;
  const { positions, lines, isVerbatim, stack } = callSiteOf(definer, moduleUrl, isBundled);
  const snapshot = loadedSnapshot() ?? currentSnapshot();
  const graph = isBundled ? undefined : snapshot.graphOf(moduleUrl);
  const runsFromFiles = (): boolean =>
    loadedSnapshot() !== undefined || (isVerbatim && runsAsWritten([...(graph?.digests.keys() ?? [])], definitions));
  const loader = isBundled ? 'bundle' : runsFromFiles() ? 'files' : 'other';
  // Node runs an ES module once. Only CommonJS, or another loader, can run one again.
  const load = commonJsModules[pathOf(moduleUrl)] ?? (loader === 'other' ? snapshot : moduleUrl);
  const sources = graph && snapshot.sourcesOf(moduleUrl);
  const isMain = tryCall(() => requireHere.resolve(process.argv[1])) === pathOf(moduleUrl);
  const entries = getOrInsert(modules, moduleUrl, () => []);

  return definitions.map(({ name, run, parts }) => {
    const fingerprint = digest(positions, ...parts.map(String));
    const sameName = entries.filter(({ address }) => address.name === name);
    const copies = sameName.filter(({ address }) => address.origin.fingerprint === fingerprint);
    const isFromSameLoad = (entry: Entry): boolean => entry.load === load;
    // Another loader may run a module twice in one turn, and then only the stacks differ.
    const isRepeat = (entry: Entry): boolean => loader !== 'other' || entry.stack === stack;
    if (copies.filter(isFromSameLoad).some(isRepeat)) {
      throw new ShoalError('BAD_JOB', ambiguity({ moduleUrl, name }));
    }
    const origin: Origin = { loader, fingerprint, lines, sharesLines: false, copy: copies.length };
    for (const entry of sameName) {
      const other = entry.address.origin;
      if (isFromSameLoad(entry) && !copies.includes(entry) && other.lines === lines)
        other.sharesLines = origin.sharesLines = true;
    }
    const address = Object.freeze({ moduleUrl, name, origin, sources, ...(isMain && { isMain }) });
    entries.push({ address, run, load, stack });
    return address;
  });
}

/** A tool may leave a call where it is and still rewrite the functions, as tsx does with those that call `import`. */
function runsAsWritten(paths: readonly string[], definitions: Definition<unknown>[]): boolean {
  if (paths.some(needsTranspiling)) return false;
  const texts = paths.filter(isScript).map((path) => readFileSync(path, 'utf8'));
  const functions = definitions.flatMap(({ parts }) => parts.filter((part) => typeof part === 'function'));
  return functions.every((part) => texts.some((text) => text.includes(String(part))));
}

/** The definition of this process that is the one at `address`, if there is exactly one. */
export function findDefinition(address: TaskAddress): Entry | undefined {
  const { moduleUrl, name, origin } = address;
  const matches = (modules.get(moduleUrl) ?? []).filter(
    (entry) => entry.address.name === name && (!origin || originsMatch(origin, entry.address.origin)),
  );
  const exact = matches.filter((entry) => entry.address.origin.fingerprint === origin?.fingerprint);
  if (origin && exact.length > 0) return exact[origin.copy] ?? exact.at(-1);
  return matches.length === 1 ? matches[0] : undefined;
}

function originsMatch(wanted: Origin, own: Origin): boolean {
  // Two definitions of loader 'other' meet only inside one process, under inline isolation.
  if (wanted.loader === own.loader) return wanted.fingerprint === own.fingerprint;
  if (wanted.sharesLines || own.sharesLines) return false;
  return wanted.lines === undefined || own.lines === undefined || wanted.lines === own.lines;
}

/** Why `findDefinition` found nothing, although the module has definitions of that name. */
export function mismatch(address: TaskAddress): string {
  const { moduleUrl, name, origin } = address;
  if (origin?.sharesLines || origin?.lines === undefined) return ambiguity(address);
  const advice = 'make each definition at the top level, in the same way in every process';
  return `the driver's "${name}", from line ${origin.lines.split(',').at(-1)} of ${moduleUrl}, is not among those that importing the module defines: ${advice}`;
}

function ambiguity({ moduleUrl, name }: TaskAddress): string {
  return `${moduleUrl} defines "${name}" more than once, and evaluators cannot tell which is meant: give each a name of its own`;
}

export function definedNames(moduleUrl: string): string[] {
  return [...new Set(modules.get(moduleUrl)?.map(({ address }) => address.name))];
}

/** The modules that have made definitions in this process. */
export function taskModules(): string[] {
  return [...modules.keys()];
}

/** The paths of the files from which this process made a module's latest definition. */
export function sourceFiles(moduleUrl: string): string[] {
  const sources: [path: string][] = JSON.parse(modules.get(moduleUrl)?.at(-1)?.address.sources ?? '[]');
  return sources.map(([path]) => path);
}

/** Throws if a module's files are no longer those from which this process made its latest definition. */
export function requireUnchanged(moduleUrl: string): void {
  const sources = modules.get(moduleUrl)?.at(-1)?.address.sources;
  try {
    if (sources) new Snapshot().checkSameAs(moduleUrl, sources);
  } catch (cause) {
    throw new ShoalError('BAD_JOB', (cause as Error).message, { cause });
  }
}

/** The definitions of a module that failed to load must not run. */
export function forgetDefinitions(moduleUrl: string): void {
  modules.delete(moduleUrl);
}
