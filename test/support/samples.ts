export interface Sample {
  readonly command: string;
  readonly output: string;
}

/** A page's code blocks whose fences name a file. */
export function filesOf(page: string): Record<string, string> {
  return Object.fromEntries([...page.matchAll(/^```\w+ (\S+)\n(.*?)^```/gms)].map(([, name, code]) => [name, code]));
}

/** A page's console blocks. */
export function samplesOf(page: string): Sample[] {
  return [...page.matchAll(/^```console\n\$ (.*?)\n(.*?)^```/gms)].map(([, command, output]) => ({ command, output }));
}
