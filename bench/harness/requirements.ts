/** What the benchmark needs beyond Node, how to tell whether it is there, and how to get it. */
import { spawnSync } from 'node:child_process';

const INSTALL_PEERS =
  '`micromamba create -y -p ~/peers -c conda-forge python=3.12 openmpi mpi4py numpy pytorch-cpu`, ' +
  'then `export BENCH_PEERS=~/peers/bin`';

function outputOf(program: string, ...words: string[]): string | undefined {
  const { status, stdout } = spawnSync(program, words, { encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

function pythonPackage(name: string): string | undefined {
  const script = `import numpy, importlib.metadata as m; print(m.version('${name}'))`;
  return outputOf('python3', '-c', script);
}

const REQUIREMENTS = {
  gloo: {
    find: () => pythonPackage('torch')?.replace(/^/, 'Gloo from PyTorch '),
    advice: `Gloo is missing. Install it with ${INSTALL_PEERS}.`,
  },
  mpi: {
    find() {
      const version = outputOf('mpirun', '--version')?.match(/Open MPI\) (\S+)/)?.[1];
      const binding = pythonPackage('mpi4py');
      return version && binding && `Open MPI ${version} through mpi4py ${binding}`;
    },
    advice: `Open MPI or mpi4py is missing. Install them with ${INSTALL_PEERS}.`,
  },
  root: {
    find: () => outputOf('unshare', '--net', '--mount', 'echo', 'root'),
    advice: 'Test hosts need Linux and root. Run `sudo -E env "PATH=$PATH" npm run bench`.',
  },
  wirefilter: {
    find: () => outputOf('which', 'vde_switch', 'wirefilter', 'ping'),
    advice: 'Test sites need VDE. Install it with `apt-get install vde-switch vde-wirefilter iputils-ping`.',
  },
  iproute2: {
    find: () => outputOf('tc', '-V'),
    advice: 'Test hosts need iproute2. Install it with `apt-get install iproute2`.',
  },
};

export type Requirement = keyof typeof REQUIREMENTS;

const found = new Map<Requirement, string | undefined>();

/** Its name and version, or undefined if it is missing. */
export function find(requirement: Requirement): string | undefined {
  if (!found.has(requirement)) found.set(requirement, REQUIREMENTS[requirement].find());
  return found.get(requirement);
}

export function adviceFor(requirement: Requirement): string {
  return REQUIREMENTS[requirement].advice;
}
