import { checkOptionNames, invalid, normalizeLocation } from '@shoal/base';
import type { Runtime } from './runtime.ts';
import type { Site } from './sites.ts';

const SSH = ['ssh', '-T', '-o', 'BatchMode=yes', '-o', 'ConnectTimeout=10'];

/**
 * Starts evaluators with `launcher HOST COMMAND` (default ssh), as mpirun does. Node, Shoal and the job must have the
 * same paths on every host. A name may carry a location, as in `n1=/dc1/rack2`, and a repeated name gets more evaluators.
 */
export function hosts(names: readonly string[], options: { launcher?: readonly string[] } = {}): Runtime {
  checkOptionNames(options, ['launcher']);
  const { launcher = SSH } = options;
  if (!Array.isArray(names) || names.length === 0) throw invalid('the hosts', 'a non-empty array of names', names);
  if (!Array.isArray(launcher) || launcher.length === 0)
    throw invalid('launcher', "a command such as ['ssh']", launcher);
  const sites = names.map(toSite);
  return {
    exposed: true,
    open: async (context) => new (await import('./hosts-provider.ts')).HostsProvider(sites, launcher, context),
  };
}

function toSite(name: string): Site {
  // A launcher would take a leading dash for an option.
  const match = typeof name === 'string' ? /^([^\s=-][^\s=]*)(?:=(.*))?$/.exec(name.trim()) : null;
  if (!match) throw invalid('each host', "a name such as 'n1' or 'n1=/dc1/rack2'", name);
  return { host: match[1], location: normalizeLocation(match[2]) };
}
