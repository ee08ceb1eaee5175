import { setFlagsFromString } from 'node:v8';

/** What this process was started with for a flag: its value, `''` if it takes none, or undefined. The last one wins. */
export function givenFlag(name: string): string | undefined {
  const isNamed = (flag: string): boolean => flag.split('=', 1)[0].replaceAll('_', '-') === name;
  return process.execArgv.findLast(isNamed)?.slice(name.length + 1);
}

/** False, and nothing is set, where the user has frozen V8's flags: V8 would abort the process. */
export function setFlag(flag: string): boolean {
  if (givenFlag('--freeze-flags-after-init') !== undefined) return false;
  setFlagsFromString(flag);
  return true;
}
