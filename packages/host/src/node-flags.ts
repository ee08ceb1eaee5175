/** Node's own flags, on their way from a driver to its evaluators. Each is one word: `--name` or `--name=value`. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { invalid } from '@shoal/base';
import { bundledFile, type JobBoot } from '@shoal/task';

const LONG_NAMES: Record<string, string> = {
  '-C': '--conditions',
  '-c': '--check',
  '-e': '--eval',
  '-h': '--help',
  '-i': '--interactive',
  '-p': '--print',
  '-pe': '--print',
  '-r': '--require',
  '-v': '--version',
};

/** With these, Node would run something other than the evaluator. */
const REPLACES_ENTRY =
  /^--(check|eval|help|input-type|interactive|print|run|version|build-snapshot|(experimental-)?test(-.+)?|watch(-.+)?|)$/;
/** These name something that only one process can have, or a file that has been read into the environment by now. */
const PRIVATE =
  /^--(inspect(-.+)?|debug-port|env-file(-if-exists)?|title|(cpu|heap)-prof-name|report-filename|localstorage-file|snapshot-blob|entry-url|(experimental-)?permission|allow-(?!natives).+)$/;
const PRELOAD = /^--(import|require|(experimental-)?loader)$/;
const DENIES_ADDONS = /^--(no-addons|(experimental-)?permission)$/;
const TYPESCRIPT_LOADER = /(^|\/node_modules\/)(tsx|ts-node|jiti|esbuild-register|@swc-node\/register)(\/|$)/;

function nameOf(flag: string): string {
  return flag.split('=', 1)[0].replaceAll('_', '-');
}

function valueIn(flag: string): string {
  return flag.slice(nameOf(flag).length + 1);
}

/** What the flag has Node load ahead of the entry: a path, a URL or a package. */
function preloadOf(flag: string): string | undefined {
  return PRELOAD.test(nameOf(flag)) ? valueIn(flag) : undefined;
}

function preloadPath(flag: string): string | undefined {
  const preload = preloadOf(flag) ?? '';
  if (preload.startsWith('file:')) return fileURLToPath(preload);
  return isAbsolute(preload) || /^\.\.?\//.test(preload) ? resolve(preload) : undefined;
}

function withPreloadAt(flag: string, path: string): string {
  return `${nameOf(flag)}=${nameOf(flag) === '--require' ? path : pathToFileURL(path).href}`;
}

/** Joins each flag with its value, and makes paths of preloads absolute, since evaluators may work in another folder. */
function normalize(words: readonly string[]): string[] {
  const flags: string[] = [];
  for (const word of words) {
    if (word.startsWith('-')) flags.push(LONG_NAMES[word] ?? word);
    else flags.push(`${flags.pop()}=${word}`);
  }
  return flags.map((flag) => {
    const path = preloadPath(flag);
    return path && !valueIn(flag).startsWith('file:') ? withPreloadAt(flag, path) : flag;
  });
}

/** The flags that a user has given, checked and normalized. */
export function checkNodeFlags(words: readonly string[]): string[] {
  const isWord = (word: unknown): boolean => typeof word === 'string' && !word.includes('\0');
  if (!Array.isArray(words) || !words.every(isWord) || words[0]?.startsWith('-') === false) {
    throw invalid('execArgv', "a list of Node's flags, such as ['--expose-gc']", words);
  }
  const flags = normalize(words);
  for (const flag of flags) {
    const name = nameOf(flag);
    const refuse = (expected: string): never => {
      throw invalid("each of Node's flags", expected, name);
    };
    if (!/^--\S+$/.test(name) || preloadOf(flag) === '') refuse('--name or --name=value, with the value that it needs');
    if (REPLACES_ENTRY.test(name)) refuse('one that an evaluator can run with');
    if (/^--inspect-(brk|wait)$/.test(name)) refuse('one that lets an evaluator start (--inspect-task debugs a task)');
  }
  return flags;
}

/** Those of a process's own flags that the processes that it starts can have too. */
export function sharedNodeFlags(words: readonly string[] = process.execArgv): string[] {
  const flags = normalize(words).filter((flag) => !REPLACES_ENTRY.test(nameOf(flag)) && !PRIVATE.test(nameOf(flag)));
  // Evaluators load TypeScript themselves, and faster, but only once the preloads have run.
  const preloadsTypeScript = flags.some((flag) => /\.[cm]?tsx?$/.test(preloadOf(flag) ?? ''));
  return flags.filter((flag) => preloadsTypeScript || !TYPESCRIPT_LOADER.test(preloadOf(flag) ?? ''));
}

/** The files that these flags preload, which a bundle has to bring along. */
export function preloadedFiles(flags: readonly string[]): string[] {
  return flags.flatMap((flag) => preloadPath(flag) ?? []);
}

/**
 * A job's flags for an evaluator on this host. A preloaded file comes from the job's `bundle` if that has it. A preload
 * that the job has only inherited, and that this host lacks, is left out and reported.
 */
export function localNodeFlags(
  { execArgv = [], inheritedFlags = [] }: JobBoot,
  { cwd = '.', bundle }: { cwd?: string; bundle?: string },
  onMissing: (flag: string) => void,
): string[] {
  return execArgv.flatMap((flag) => {
    const path = preloadPath(flag);
    const bundled = path && bundledFile(path, bundle);
    if (bundled) return withPreloadAt(flag, bundled);
    if (!inheritedFlags.includes(flag) || canPreload(flag, cwd)) return flag;
    onMissing(flag);
    return [];
  });
}

function canPreload(flag: string, cwd: string): boolean {
  const preload = preloadOf(flag);
  const path = preloadPath(flag);
  // `require` completes a name that has no extension.
  if (path) return ['', '.js'].some((extension) => existsSync(path + extension));
  const [name] = preload?.match(/^(@[^/]+\/)?[\w.-]+(?=\/|$)/) ?? [];
  if (!name) return true;
  const folders = createRequire(resolve(cwd, 'index.js')).resolve.paths(name);
  return folders?.some((folder) => existsSync(join(folder, name))) ?? true;
}

/** Whether the entry is the first code to run, so that nothing has started a child before it, and may load addons. */
export function startsPlainly(flags: readonly string[], env: NodeJS.ProcessEnv | undefined): boolean {
  const words = [...flags, ...(env?.NODE_OPTIONS?.match(/[^\s"]+/g) ?? [])];
  return !words
    .map((word) => nameOf(LONG_NAMES[word] ?? word))
    .some((name) => PRELOAD.test(name) || DENIES_ADDONS.test(name));
}

/** Takes out the heap limit, which in a process of threads would override each thread's own. */
export function splitHeapLimit(flags: readonly string[]): { others: string[]; heapMb: number | undefined } {
  const isLimit = (flag: string): boolean => nameOf(flag) === '--max-old-space-size' && Number(valueIn(flag)) > 0;
  const limit = flags.findLast(isLimit);
  return { others: flags.filter((flag) => !isLimit(flag)), heapMb: limit ? Number(valueIn(limit)) : undefined };
}
