import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** A function of Shoal's that a user calls to define something. Its own frames are left out. */
export type Definer = (...args: never[]) => unknown;

/** The calls that led from a module's top level to a definition, innermost first. */
export interface CallSite {
  /** Their lines and columns in the code as it runs. */
  readonly positions: string;
  /** Their lines in the module's source, if the stack is known to be mapped to it. */
  readonly lines: string | undefined;
  /** The code runs as it is on disk, so no other tool has compiled it. */
  readonly isVerbatim: boolean;
  /** The whole stack, with the calls that loaded the module. */
  readonly stack: string;
}

interface Frame {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

const MAX_FRAMES = 50;
const DEFINER = /define(Tasks|MapReduce)\b/;
const FRAME = /^\s*at (?:.*? \()?((?:file:|\/).*):(\d+):(\d+)\)?$/;

export function callSiteOf(definer: Definer, moduleUrl: string, isBundled: boolean): CallSite {
  const stack = String(captureStack(definer, Error.prepareStackTrace));
  const running = (captureStack(definer, (_, sites) => sites) as NodeJS.CallSite[]).filter((site) => !site.isAsync());
  const mapped = stack
    .split('\n')
    .filter((line) => /^\s*at /.test(line))
    .slice(0, running.length)
    .map(parseFrame);
  const module = pathOf(moduleUrl);
  const isInModule = (index: number): boolean =>
    mapped[index]?.file === module || pathOf(running[index].getFileName() ?? '') === module;
  // The frames beyond the module's own depend on who imported it.
  const depth = Math.max(1, running.findLastIndex((_, index) => isInModule(index)) + 1);
  const frames = running.slice(0, depth).map(toFrame);
  const [first] = frames;
  const lines = mapped.slice(0, depth).flatMap((frame) => (frame?.file === module ? [frame.line] : []));

  return {
    positions: frames.flatMap((frame) => (frame ? [`${frame.line}:${frame.column}`] : [])).join(),
    lines: lines.length > 0 && (isBundled || DEFINER.test(sourceLine(mapped[0]))) ? lines.join() : undefined,
    isVerbatim:
      !isBundled &&
      sourceLine(first)
        .slice((first?.column ?? 1) - 1)
        .search(DEFINER) === 0,
    stack,
  };
}

function captureStack(definer: Definer, format: typeof Error.prepareStackTrace): unknown {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: format, stackTraceLimit: MAX_FRAMES });
  try {
    const holder = new Error();
    Error.captureStackTrace(holder, definer);
    return holder.stack;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** Undefined for Node's own frames, which differ between its versions. */
function toFrame(site: NodeJS.CallSite): Frame | undefined {
  const file = pathOf(site.getFileName() ?? '');
  return file.startsWith('/')
    ? { file, line: site.getLineNumber() ?? 0, column: site.getColumnNumber() ?? 0 }
    : undefined;
}

function parseFrame(text: string): Frame | undefined {
  const match = FRAME.exec(text);
  return match ? { file: pathOf(match[1]), line: Number(match[2]), column: Number(match[3]) } : undefined;
}

export function pathOf(file: string): string {
  return file.startsWith('file:///') ? fileURLToPath(file) : file;
}

function sourceLine(frame: Frame | undefined): string {
  return frame && existsSync(frame.file) ? (readFileSync(frame.file, 'utf8').split('\n')[frame.line - 1] ?? '') : '';
}
