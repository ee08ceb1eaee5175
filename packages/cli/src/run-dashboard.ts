import { basename } from 'node:path';
import { type JobAction, LocalSource, serveDashboard } from '@shoal/dashboard';
import type { Reporter } from './terminal/reporter.ts';

/** Serves the dashboard of `shoal run --ui`, and feeds it the log. */
export async function startRunDashboard(
  path: string,
  port: number | undefined,
  reporter: Reporter,
  perform: (action: JobAction) => void,
): Promise<LocalSource> {
  const source = new LocalSource(basename(path), perform);
  const { url } = await serveDashboard(source, port);
  reporter.onEntry = ({ level, message, source: label = level === 'output' ? 'driver' : 'shoal' }) =>
    source.log(label, message);
  reporter.announce(`Dashboard: ${url}`);
  return source;
}
