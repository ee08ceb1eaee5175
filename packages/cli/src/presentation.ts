import { inspect } from 'node:util';
import { ShoalError } from '@shoal/base';
import { printable } from '@shoal/driver/status';

/** The message, then the frames that are in the user's own code. */
export function formatError(error: unknown): string {
  if (!(error instanceof Error)) return `The job failed with ${inspect(error)}`;
  const title = error instanceof ShoalError ? `ShoalError [${error.code}]` : error.name;
  const frames = userFrames(error);
  const causeFrames = frames.length === 0 && error.cause instanceof Error ? userFrames(error.cause) : [];
  return printable([`${title}: ${error.message}`, ...frames, ...causeFrames].join('\n'));
}

function userFrames({ stack = '' }: Error): string[] {
  const ownFolder = new URL('.', import.meta.url);
  const isOwn = (frame: string): boolean =>
    [
      ownFolder.href,
      decodeURIComponent(ownFolder.pathname),
      'node:',
      '/commander/',
      '/esbuild/',
      '/shoal-runtime/',
      '(index ',
      '<anonymous>)',
    ].some((mark) => frame.includes(mark));
  return stack.split('\n').filter((line) => /^\s+at /.test(line) && !isOwn(line));
}
