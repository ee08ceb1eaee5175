import { clusterSource, serveDashboard } from '@shoal/dashboard';
import { onInterrupt } from '../interrupts.ts';
import { type ClientFlags, withClient } from './connection.ts';
import { print } from './output.ts';

/** The page should say soon that the master is away. The client looks for it again at the next request. */
const RECONNECT_TIMEOUT_MS = 5000;

export function runUi(flags: ClientFlags & { port?: number }): Promise<void> {
  const serve: Parameters<typeof withClient<void>>[1] = async (client) => {
    await client.master();
    const dashboard = await serveDashboard(clusterSource(client), flags.port);
    // Nobody can use a dashboard whose link was lost.
    if (await print(`Dashboard: ${dashboard.url}`, process.stderr)) await new Promise(onInterrupt);
    await dashboard.close();
  };
  return withClient(flags, serve, { reconnectTimeoutMs: RECONNECT_TIMEOUT_MS });
}
