import { inspect } from 'node:util';
import { ShoalError } from '@shoal/base';
import type { Failure } from './job-snapshot.ts';

const INTERNAL_FRAMES = ['node:', '/commander/', '/esbuild/', '/shoal-kit/', '(index ', '<anonymous>)'];
const MAX_CAUSES = 8;

/** What a user should see of anything that was thrown. */
export function describeFailure(error: unknown): Failure {
  if (!(error instanceof Error))
    return { title: 'The job failed with', message: inspect(error), frames: [], causes: [] };
  const own = userFrames(error);
  const frames = own.length === 0 && error.cause instanceof Error ? userFrames(error.cause) : own;
  return { title: titleOf(error), message: String(error.message), frames, causes: describeCauses(error) };
}

function titleOf(error: Error): string {
  return error instanceof ShoalError ? `ShoalError [${error.code}]` : String(error.name);
}

/** Leaves out those that an earlier message quotes, as Shoal's own do. */
function describeCauses(error: Error): string[] {
  const shown = [String(error.message)];
  let { cause } = error;
  for (let depth = 0; cause !== undefined && depth < MAX_CAUSES; depth++) {
    const text = textOf(cause);
    const isQuoted = shown.some((earlier) => earlier.includes(text));
    if (!isQuoted) shown.push(cause instanceof Error ? `${titleOf(cause)}: ${text}` : text);
    cause = cause instanceof Error ? cause.cause : undefined;
  }
  return shown.slice(1);
}

function textOf(cause: unknown): string {
  // The AggregateError of a connection that fails has only a code.
  if (cause instanceof Error) return String(cause.message || ((cause as NodeJS.ErrnoException).code ?? ''));
  return typeof cause === 'string' ? cause : inspect(cause);
}

function userFrames({ stack = '' }: Error): string[] {
  const shoalFolder = new URL('.', import.meta.url);
  const marks = [shoalFolder.href, decodeURIComponent(shoalFolder.pathname), ...INTERNAL_FRAMES];
  return stack.split('\n').filter((line) => /^\s+at /.test(line) && !marks.some((mark) => line.includes(mark)));
}
