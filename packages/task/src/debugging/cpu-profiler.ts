import type { Profiler } from 'node:inspector';
import { findSourceMap } from 'node:module';
import { sourceUrl } from '../modules/bundled-modules.ts';

/** Starts to sample this thread. Returns a function that ends that, and gives the text of a `.cpuprofile` file. */
export function startCpuProfiler(): () => Promise<string> {
  const session = new (process.getBuiltinModule('node:inspector/promises').Session)();
  session.connect();
  // A session of this thread carries out each command before it returns.
  void session.post('Profiler.enable');
  void session.post('Profiler.start');
  return async () => {
    const { profile } = await session.post('Profiler.stop');
    session.disconnect();
    for (const node of profile.nodes) mapToSource(node);
    return JSON.stringify(profile);
  };
}

/** The compiled code is gone by the time that the profile is read, and may have been on another host. */
function mapToSource({ callFrame, positionTicks = [] }: Profiler.ProfileNode): void {
  const map = callFrame.url ? findSourceMap(callFrame.url) : undefined;
  const start = map?.findEntry(callFrame.lineNumber, callFrame.columnNumber);
  if (!map || !start || !('originalSource' in start) || !start.originalSource) return;
  callFrame.url = sourceUrl(start.originalSource);
  callFrame.lineNumber = start.originalLine;
  callFrame.columnNumber = start.originalColumn;
  // These have no columns, and their lines count from 1.
  for (const tick of positionTicks) {
    const entry = map.findEntry(tick.line - 1, Number.MAX_SAFE_INTEGER);
    if ('originalLine' in entry) tick.line = entry.originalLine + 1;
  }
}
