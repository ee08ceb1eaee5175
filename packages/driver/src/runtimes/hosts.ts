import { checkOptionNames, invalid, normalizeLocation } from '@shoal/base';
import type { LocatedHost } from './host-balancer.ts';
import { mergeCode } from './job-code.ts';
import type { JobCode, Provider, Runtime } from './runtime.ts';

const SSH = ['ssh', '-T', '-o', 'BatchMode=yes', '-o', 'ConnectTimeout=10'];

/** Some launchers hand their words to a shell, and some do not. */
const NEEDS_NO_QUOTING = /^[\w@%+:,./][\w@%+:,./-]*$/;

/** How `hosts()` reaches a host, and what it sends to one that lacks the job. */
export interface HostsOptions extends Omit<JobCode, 'job'> {
  /** Run as `launcher HOST COMMAND`. Default: ssh, without prompts. */
  readonly launcher?: readonly string[];
  /** The path of Node on the hosts. Default: that of this process, or else `node` on the host's PATH. */
  readonly node?: string;
}

/**
 * Starts evaluators with `launcher HOST COMMAND` (default ssh), as mpirun does. A host needs only Node: one that lacks Shoal
 * or the job is sent them. A name may carry a location, as in `n1=/dc1/rack2`, and a repeated name gets more evaluators.
 */
export function hosts(names: readonly string[], options: HostsOptions = {}): Runtime {
  checkOptionNames(options, ['launcher', 'node', 'modules', 'include', 'external']);
  const { launcher = SSH, node, modules, include, external } = options;
  if (!Array.isArray(names) || names.length === 0) throw invalid('the hosts', 'a non-empty array of names', names);
  if (!isWords(launcher) || launcher.length === 0) throw invalid('launcher', "a command such as ['ssh']", launcher);
  if (node !== undefined && !(typeof node === 'string' && NEEDS_NO_QUOTING.test(node))) {
    throw invalid("the hosts' Node", 'a path that needs no quoting', node);
  }
  for (const [name, list] of Object.entries({ modules, include, external })) {
    if (list !== undefined && !isWords(list)) throw invalid(name, 'an array of strings', list);
  }
  if (modules?.some((url) => !url.startsWith('file:'))) throw invalid('modules', 'an array of file: URLs', modules);
  const locatedHosts = names.map(toLocatedHost);
  const [program, ...args] = launcher;
  // ssh runs no command for a host whose configuration has one.
  const command = program === 'ssh' ? [program, '-o', 'RemoteCommand=none', ...args] : launcher;
  const nodes = node ? [node] : [process.execPath, 'node'].filter((path) => NEEDS_NO_QUOTING.test(path));
  return {
    exposed: true,
    async open(context): Promise<Provider> {
      const { HostsProvider } = await import('./hosts-provider.ts');
      return new HostsProvider({ locatedHosts, command, nodes, code: mergeCode(options, context.code) }, context);
    },
  };
}

function isWords(list: unknown): boolean {
  return Array.isArray(list) && list.every((word) => typeof word === 'string');
}

function toLocatedHost(name: string): LocatedHost {
  // A launcher would take a leading dash for an option.
  const match = typeof name === 'string' ? /^([^\s=-][^\s=]*)(?:=(.*))?$/.exec(name.trim()) : null;
  if (!match) throw invalid('each host', "a name such as 'n1' or 'n1=/dc1/rack2'", name);
  return { host: match[1], location: normalizeLocation(match[2]) };
}
