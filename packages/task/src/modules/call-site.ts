import { readFileSync } from 'node:fs';
import { findSourceMap } from 'node:module';
import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import { tryCall } from '@shoal/base';
import { originalLine, readSourceMap } from './source-map.ts';

/** A function of Shoal's that a user calls to define something. Its own frames are left out. */
export type Definer = (...args: never[]) => unknown;

/** The calls that led from a module's top level to a definition, innermost first. */
export interface CallSite {
  /** Their lines and columns in the code as it runs. */
  readonly positions: string;
  /** Their lines in the module's original source, if those can be told. */
  readonly lines: string | undefined;
  /** The call runs where it is on disk, so no other tool has moved it. */
  readonly isVerbatim: boolean;
  /** The whole stack, with the calls that loaded the module. */
  readonly stack: string;
}

interface Frame {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** Undefined stands for a frame of Node's own, which differ between its versions. */
type Frames = readonly (Frame | undefined)[];

const MAX_FRAMES = 50;
const DEFINER = /define(Tasks|MapReduce|Classes)\b/;
const FRAME = /^\s*at (?:.*? \()?((?:file:|\/).*):(\d+):(\d+)\)?$/;

export function callSiteOf(definer: Definer, moduleUrl: string, isBundled: boolean): CallSite {
  const sites = captureStack(definer, (_, all) => all) as NodeJS.CallSite[];
  const running = sites.filter((site) => !site.isAsync()).map(toFrame);
  // The printed stack has been through the source maps of whatever compiled the code.
  const stack = String(captureStack(definer, Error.prepareStackTrace));
  const printed = stack.match(/^ +at .*/gm) ?? [];
  const mapped = printed.slice(0, running.length).map(parseFrame);

  const path = pathOf(moduleUrl);
  // If a bundled module has a source map of its own, frames map to that module's source and not to the module.
  const mapsToOtherSource =
    isBundled && mapped[0]?.file !== running[0]?.file && !mapped.some((frame) => frame?.file === path);
  const file = mapsToOtherSource ? mapped[0]?.file : path;
  const inModule = (frames: Frames): Frame[] =>
    frames.filter((frame): frame is Frame => !!frame && frame.file === file);
  // The frames beyond the module's own depend on who imported it.
  const depth = 1 + running.findLastIndex((frame, index) => index === 0 || inModule([frame, mapped[index]]).length > 0);

  let lines: number[] = [];
  if (isBundled || (inModule(mapped).length > 0 && DEFINER.test(lineAt(mapped[0])))) {
    lines = inModule(mapped.filter((_, index) => !isWrapper(running[index]))).map(({ line }) => line);
  }
  // JavaScript that was built ahead of time counts by its own source, whether or not this process maps its stacks.
  const map = !isBundled && DEFINER.test(lineAt(running[0])) ? readSourceMap(textOf(path), path) : undefined;
  if (map) lines = inModule(running).map(({ line, column }) => originalLine(map, line, column - 1) ?? 0);

  const calls = running.slice(0, depth).flatMap((frame) => (frame ? [`${frame.line}:${frame.column}`] : []));
  const call = isBundled || !running[0] ? '' : lineAt(running[0]).slice(running[0].column - 1);
  return { positions: calls.join(), lines: lines.join() || undefined, isVerbatim: call.search(DEFINER) === 0, stack };
}

/** A compiler may put a module into a function, as tsx does for CommonJS. No source maps to the line that calls that. */
function isWrapper(frame: Frame | undefined): boolean {
  const entry = frame && findSourceMap(frame.file)?.findEntry(frame.line - 1, frame.column - 1);
  return !!entry && 'generatedLine' in entry && entry.generatedLine < frame.line - 1;
}

function captureStack(definer: Definer, format: typeof Error.prepareStackTrace): unknown {
  // `--frozen-intrinsics` freezes only the main context.
  const ErrorClass: ErrorConstructor = Object.isFrozen(Error) ? runInNewContext('Error') : Error;
  const { prepareStackTrace, stackTraceLimit } = ErrorClass;
  Object.assign(ErrorClass, { prepareStackTrace: format, stackTraceLimit: MAX_FRAMES });
  try {
    const holder = new ErrorClass();
    ErrorClass.captureStackTrace(holder, definer);
    return holder.stack;
  } finally {
    Object.assign(ErrorClass, { prepareStackTrace, stackTraceLimit });
  }
}

function toFrame(site: NodeJS.CallSite): Frame | undefined {
  const file = pathOf(site.getFileName() ?? '');
  if (!file.startsWith('/')) return undefined;
  return { file, line: site.getLineNumber() ?? 0, column: site.getColumnNumber() ?? 0 };
}

function parseFrame(text: string): Frame | undefined {
  const match = FRAME.exec(text);
  return match ? { file: pathOf(match[1]), line: Number(match[2]), column: Number(match[3]) } : undefined;
}

export function pathOf(file: string): string {
  return file.startsWith('file:///') ? fileURLToPath(file) : file;
}

function lineAt(frame: Frame | undefined): string {
  return (frame && textOf(frame.file).split('\n')[frame.line - 1]) ?? '';
}

function textOf(path: string): string {
  return tryCall(() => readFileSync(path, 'utf8')) ?? '';
}
