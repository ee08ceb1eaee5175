import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './command.ts';

/** A package whose only prebuilt binary is for a platform that no test runs on. */
export const FOREIGN_PACKAGE = {
  'node_modules/foreign/package.json': JSON.stringify({
    optionalDependencies: { 'foreign-aix': '1', [`foreign-${process.platform}-${process.arch}`]: '1.2.3' },
  }),
  'node_modules/foreign/index.js': 'exports.load = () => require(`foreign-` + process.platform);',
  'node_modules/foreign-aix/package.json': '{ "os": ["aix"], "cpu": ["ppc64"] }',
};

export const MISMATCH =
  /foreign has native code for aix-ppc64, and .+ is \w+-\w+.*--force foreign-\w+-\w+@1\.2\.3\).*--external foreign/;

/** Installs a real native package, by a link as pnpm does. */
export function linkKoffi(project: string): void {
  mkdirSync(join(project, 'node_modules'), { recursive: true });
  symlinkSync(realpathSync(join(ROOT, 'node_modules/koffi')), join(project, 'node_modules/koffi'));
}

/** Returns for each of two members whether Shoal's own native part has given it shared memory. */
export const SHARED_MEMORY_JOB = `import { readFileSync } from 'node:fs';
  import { allReduce, defineJob, defineTasks } from 'shoal';
  const operators = { total: allReduce('sum') };
  export const tasks = defineTasks(import.meta.url, {
    async run(task) {
      const { ops } = await task.group(operators);
      for (let round = 0; round < 100; round++) await ops.total(1);
      return readFileSync('/proc/self/maps', 'utf8').includes('memfd:shoal');
    },
  });
  export default defineJob((driver) => driver.spawn(tasks.run, { count: 2, operators }));`;
