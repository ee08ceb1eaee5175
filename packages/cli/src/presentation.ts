import { inspect } from 'node:util';
import { ShoalError } from '@shoal/base';
import { printable } from '@shoal/driver/status';

const INTERNAL_FRAMES = ['node:', '/commander/', '/esbuild/', '/shoal-kit/', '(index ', '<anonymous>)'];

/** The message, then the frames that are in the user's own code. */
export function formatError(error: unknown): string {
  if (!(error instanceof Error)) return `The job failed with ${inspect(error)}`;
  const title = error instanceof ShoalError ? `ShoalError [${error.code}]` : error.name;
  const frames = userFrames(error);
  const causeFrames = frames.length === 0 && error.cause instanceof Error ? userFrames(error.cause) : [];
  return printable([`${title}: ${error.message}`, ...frames, ...causeFrames].join('\n'));
}

function userFrames({ stack = '' }: Error): string[] {
  const shoalFolder = new URL('.', import.meta.url);
  const marks = [shoalFolder.href, decodeURIComponent(shoalFolder.pathname), ...INTERNAL_FRAMES];
  return stack.split('\n').filter((line) => /^\s+at /.test(line) && !marks.some((mark) => line.includes(mark)));
}
