import { messageOf, ShoalError } from '@shoal/base';
import { isLoopback } from '@shoal/wire';
import type { HttpServer } from '../http-server.ts';
import { parseAddress } from '../protocol/endpoint.ts';
import type { MasterOptions } from './options.ts';
import type { Principals } from './principals.ts';
import type { Term } from './term.ts';

/** The master's calls over HTTP, and its metrics for Prometheus. Requests carry the token, so beyond loopback it takes TLS. */
export async function serveRest(
  { listen, cert, key }: NonNullable<MasterOptions['http']>,
  principals: Principals,
  currentTerm: () => Term | undefined,
): Promise<HttpServer> {
  const address = parseAddress(listen);
  const needsTls = cert !== undefined || key !== undefined || !isLoopback(address.host);
  if (needsTls && !(cert && key)) {
    throw new ShoalError('INVALID_ARGUMENT', `the REST API at ${listen} needs a certificate and its key, or loopback`);
  }
  const [{ serveHttp }, { restApp, refuse }] = await Promise.all([
    import('../http-server.ts'),
    import('./rest-routes.ts'),
  ]);
  const tls = needsTls ? { cert, key } : undefined;
  return serveHttp(restApp(principals, currentTerm), { ...address, tls, refuse }).catch((cause) => {
    // A bad certificate fails before any system call.
    if (!cause.syscall) throw cause;
    throw new ShoalError('UNREACHABLE', `cannot listen on ${listen}: ${messageOf(cause)}`, { cause });
  });
}
