import { EventEmitter, once } from 'node:events';
import { SourceMap } from 'node:module';
import { onTestFinished } from 'vitest';
import WebSocket from 'ws';

/** A client of the inspector protocol, which has enabled the debugger and not yet let the task run. */
export async function attachDebugger(url: string) {
  const socket = new WebSocket(url);
  onTestFinished(() => socket.terminate());
  const events = new EventEmitter();
  socket.on('message', (data) => {
    const { id, method = `reply ${id}`, params, result, error } = JSON.parse(String(data));
    events.emit(method, params ?? result ?? { error });
  });
  await once(
    socket.on('error', () => {}),
    'open',
  );
  const next = async (event: string) => (await once(events, event))[0];
  let lastId = 0;
  const call = (method: string, params = {}) => {
    socket.send(JSON.stringify({ id: ++lastId, method, params }));
    return next(`reply ${lastId}`);
  };
  await call('Debugger.enable');

  /** Runs to a line of a source file, counted from 0, which it finds through the source map as an editor does. */
  async function runToLine(sourceUrl: string, line: number) {
    const { breakpointId } = await call('Debugger.setInstrumentationBreakpoint', {
      instrumentation: 'beforeScriptWithSourceMapExecution',
    });
    let paused = next('Debugger.paused');
    void call('Runtime.runIfWaitingForDebugger');
    while ((await paused).data.url !== sourceUrl) {
      paused = next('Debugger.paused');
      void call('Debugger.resume');
    }
    const { scriptId, sourceMapURL } = (await paused).data;
    const map = new SourceMap(JSON.parse(Buffer.from(sourceMapURL.split(',')[1], 'base64').toString()));
    const mapsToLine = (_: unknown, generated: number) => {
      const entry = map.findEntry(generated, 1000);
      return (
        'originalLine' in entry &&
        entry.originalLine === line &&
        `${new URL(entry.originalSource, sourceUrl)}` === sourceUrl
      );
    };
    const lineNumber = Array.from({ length: 200 }).findIndex(mapsToLine);
    await call('Debugger.removeBreakpoint', { breakpointId });
    await call('Debugger.setBreakpoint', { location: { scriptId, lineNumber } });
    paused = next('Debugger.paused');
    void call('Debugger.resume');
    return (await paused).callFrames[0];
  }

  return { call, next, runToLine };
}
