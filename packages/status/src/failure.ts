import { inspect } from 'node:util';
import { ShoalError } from '@shoal/base';
import type { Failure } from './job-snapshot.ts';

const INTERNAL_FRAMES = ['node:', '/commander/', '/esbuild/', '/shoal-kit/', '(index ', '<anonymous>)'];

/** What a user should see of anything that was thrown. */
export function describeFailure(error: unknown): Failure {
  if (!(error instanceof Error)) return { title: 'The job failed with', message: inspect(error), frames: [] };
  const title = error instanceof ShoalError ? `ShoalError [${error.code}]` : String(error.name);
  const own = userFrames(error);
  const frames = own.length === 0 && error.cause instanceof Error ? userFrames(error.cause) : own;
  return { title, message: String(error.message), frames };
}

function userFrames({ stack = '' }: Error): string[] {
  const shoalFolder = new URL('.', import.meta.url);
  const marks = [shoalFolder.href, decodeURIComponent(shoalFolder.pathname), ...INTERNAL_FRAMES];
  return stack.split('\n').filter((line) => /^\s+at /.test(line) && !marks.some((mark) => line.includes(mark)));
}
