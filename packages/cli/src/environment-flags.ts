/** `--env`, `--env-file` and `--node-flag`, which mean the same wherever a job runs. */
import { readFileSync, statSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { ShoalError } from '@shoal/base';
import { checkEnvironment, checkNodeFlags, type Environment } from '@shoal/driver';

export interface EnvironmentFlags {
  readonly env?: readonly string[];
  readonly envFile?: readonly string[];
  readonly nodeFlag?: readonly string[];
}

/** Blank lines, comments and assignments, from the start of a file. */
const ENTRIES = /[ \t]*(#.*|(export +)?\w+[ \t]*=[ \t]*("[^"]*"|'[^']*'|`[^`]*`)?.*)?(\r?\n|$)/gy;

export function readEnvironmentFlags({ env = [], envFile = [], nodeFlag = [] }: EnvironmentFlags): {
  env: Environment;
  nodeFlags: string[];
} {
  const variables = Object.fromEntries([...envFile.flatMap(readVariables), ...env.map(toVariable)]);
  return { env: checkEnvironment(variables), nodeFlags: checkNodeFlags(nodeFlag) };
}

function readVariables(path: string): [string, string][] {
  // Node has a flag of the same name, and reads its file even when it follows the script. A pipe is empty by now.
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new ShoalError('INVALID_ARGUMENT', `--env-file ${path}: that is not a regular file`);
  }
  const text = readFileSync(path, 'utf8').replace(/^\uFEFF/, '');
  // Node skips other lines, and so would take a line of a key that lacks its quotes for a name, which may be shown.
  const understood = text.match(ENTRIES)?.join('') ?? '';
  if (understood.length < text.length) {
    const problem = 'it is not NAME=VALUE. A value of several lines needs quotes';
    throw new ShoalError('INVALID_ARGUMENT', `--env-file ${path}, line ${understood.split('\n').length}: ${problem}`);
  }
  return Object.entries(parseEnv(text) as Environment);
}

function toVariable(text: string): [string, string] {
  const [name] = text.split('=', 1);
  const value = text.includes('=') ? text.slice(name.length + 1) : process.env[name];
  if (!/^\w+$/.test(name)) throw new ShoalError('INVALID_ARGUMENT', '--env takes NAME or NAME=VALUE');
  if (value === undefined) throw new ShoalError('INVALID_ARGUMENT', `--env ${name}: that variable is not set here`);
  return [name, value];
}
