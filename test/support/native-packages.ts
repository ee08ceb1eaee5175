import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './command.ts';

/** A package whose only prebuilt binary is for a platform that no test runs on. */
export const FOREIGN_PACKAGE = {
  'node_modules/foreign/package.json': '{ "optionalDependencies": { "foreign-aix": "1", "foreign-linux": "1" } }',
  'node_modules/foreign/index.js': 'exports.load = () => require(`foreign-` + process.platform);',
  'node_modules/foreign-aix/package.json': '{ "os": ["aix"], "cpu": ["ppc64"] }',
};

export const MISMATCH =
  /foreign has native code for aix-ppc64, and .+ is \w+-\w+.*npm install --os=\w+ --cpu=\w+.* foreign\).*--external foreign/;

/** Installs a real native package, by a link as pnpm does. */
export function linkKoffi(project: string): void {
  mkdirSync(join(project, 'node_modules'), { recursive: true });
  symlinkSync(realpathSync(join(ROOT, 'node_modules/koffi')), join(project, 'node_modules/koffi'));
}
