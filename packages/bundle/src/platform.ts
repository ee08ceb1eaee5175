/** What machine code was built for, and whether a host can run it. */
import { readFileSync } from 'node:fs';
import { ShoalError, tryCall } from '@shoal/base';

/** `os`, `cpu` and `libc` are spelt as npm does. A field that is absent fits any value. */
export interface Platform {
  readonly os?: string;
  readonly cpu?: string;
  readonly libc?: string;
  /** `process.versions.modules`, for an addon that does not use Node-API. */
  readonly abi?: string;
}

/** A package, or an addon of the user's own, that runs only on one of these platforms. */
export interface NativeCode {
  readonly name: string;
  readonly platforms: readonly Platform[];
  /** Its optional dependencies, as `name@version`, among which are its builds for other platforms. */
  readonly builds?: readonly string[];
}

const FIELDS = ['os', 'cpu', 'libc', 'abi'] as const;
const ELF_CPUS: Record<number, string> = {
  3: 'ia32',
  21: 'ppc64',
  22: 's390x',
  40: 'arm',
  62: 'x64',
  183: 'arm64',
  243: 'riscv64',
  258: 'loong64',
};
const ELF_FREEBSD = 9;
const MACH_O_CPUS: Record<number, string> = { 7: 'x64', 12: 'arm64' };

export function currentPlatform(): Platform {
  const { platform: os, arch: cpu, versions } = process;
  const hasMusl = (): boolean => tryCall(() => readFileSync('/proc/self/maps', 'latin1'))?.includes('ld-musl') === true;
  return { os, cpu, abi: versions.modules, ...(os === 'linux' && { libc: hasMusl() ? 'musl' : 'glibc' }) };
}

/** From the header and the symbols of a `.node` file. Undefined if it is no shared library of a known kind. */
export function platformOfAddon(bytes: Buffer): Platform | undefined {
  const system = bytes.length >= 20 ? systemOf(bytes) : undefined;
  if (!system || bytes.includes('napi_')) return system;
  const at = bytes.indexOf('node_register_module_v');
  const named = at < 0 ? undefined : /_v(\d+)/.exec(bytes.toString('latin1', at, at + 32))?.[1];
  // One that does not name its ABI was installed for this Node.
  return { ...system, abi: named ?? process.versions.modules };
}

function systemOf(bytes: Buffer): Platform | undefined {
  const magic = bytes.toString('hex', 0, 4);
  if (magic === 'cffaedfe') return { os: 'darwin', cpu: MACH_O_CPUS[bytes[4]] };
  if (magic === 'cafebabe') return { os: 'darwin' };
  if (magic.startsWith('4d5a')) return { os: 'win32' };
  if (magic !== '7f454c46') return undefined;
  const cpu = ELF_CPUS[bytes[5] === 1 ? bytes.readUInt16LE(18) : bytes.readUInt16BE(18)];
  if (bytes[7] === ELF_FREEBSD) return { os: 'freebsd', cpu };
  const libc = bytes.includes('GLIBC_') ? 'glibc' : bytes.includes('libc.musl') ? 'musl' : undefined;
  return { os: 'linux', cpu, libc };
}

function differences(built: Platform, own: Platform): string[] {
  return FIELDS.filter((field) => built[field] && own[field] && built[field] !== own[field]);
}

export function fits(built: Platform, own: Platform): boolean {
  return differences(built, own).length === 0;
}

/** A host whose platform is not known gets the benefit of the doubt. */
export function canRun(native: readonly NativeCode[] | undefined, own: Platform | undefined): boolean {
  if (!native || !own) return true;
  return native.every(({ platforms }) => platforms.some((built) => fits(built, own)));
}

/** Why `host` cannot run the code, with the remedy. Undefined if it can. */
export function platformMismatch(native: readonly NativeCode[], host: string, own: Platform): ShoalError | undefined {
  // All at once, since a second install would remove what the first had added.
  const unfit = native.filter((code) => !canRun([code], own));
  if (unfit.length === 0) return undefined;
  const names = [...new Set(unfit.map(({ name }) => name))];
  const platforms = unfit.flatMap((code) => code.platforms);
  const builds = unfit.flatMap((code) => code.builds ?? []);
  const onlyAbi = platforms.some((built) => differences(built, own).join() === 'abi');
  const describe = ({ os, cpu, libc, abi }: Platform): string =>
    [os, cpu, libc].filter(Boolean).join('-') + (onlyAbi && abi ? ` with Node ABI ${abi}` : '');
  const rebuild = onlyAbi ? 'Use the same major version of Node here and there' : installAdvice(builds, own);
  const flags = names.map((name) => `--external ${name}`).join(' ');
  const isOwnAddon = names.some((name) => name.startsWith('/'));
  const leaveOut = isOwnAddon ? '' : `, or install ${names.length > 1 ? 'them' : 'it'} on every host and add ${flags}`;
  const built = [...new Set(platforms.map(describe))].join(' and ');
  return new ShoalError(
    'BAD_JOB',
    `${names.join(' and ')} ${names.length > 1 ? 'have' : 'has'} native code for ${built}, and ${host} is ${describe(own)}. ${rebuild}${leaveOut}`,
  );
}

/** Builds are named for their platforms. npm's own --os and --cpu would remove those that this machine needs. */
function installAdvice(builds: readonly string[], { os, cpu, libc }: Platform): string {
  const forCpu = builds.filter((build) =>
    `-${build.replace('linuxmusl', 'linux').replace(/\W/g, '-')}-`.includes(`-${os}-${cpu}-`),
  );
  const forLibc = forCpu.filter((build) => build.includes('musl') === (libc === 'musl'));
  const fitting = forLibc.length > 0 ? forLibc : forCpu;
  if (fitting.length === 0) return 'Send the job from a machine of that platform';
  const words = fitting.map((build) => (/^[\w@/.-]+$/.test(build) ? build : `'${build}'`));
  return `Add the builds for that platform here (npm install --no-save --force ${words.join(' ')})`;
}
