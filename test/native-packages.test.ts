// test/engines has real addons on hosts that lack them.
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bundleJob } from '../packages/bundle/src/bundle-job.ts';
import {
  BundleStore,
  checkPlatform,
  currentPlatform,
  platformMismatch,
  prepareWorkFolder,
} from '../packages/bundle/src/index.ts';
import { testFolder } from './support/folder.ts';
import { FOREIGN_PACKAGE, linkKoffi, MISMATCH } from './support/native-packages.ts';

async function unpacked(source: string, options = {}) {
  const bundle = await bundleJob(join(source, 'job.ts'), options);
  const folder = await (await BundleStore.open(testFolder())).unpack(bundle.id, async () => bundle.bytes);
  const load = () => {
    const { job, modules } = createRequire(import.meta.url)(join(folder, 'main.mjs'));
    return modules[job]().then((module) => module.default);
  };
  return { ...bundle, folder, load };
}

function packageAt(folder: string, code: string, manifest = {}) {
  return { [`${folder}/index.js`]: code, [`${folder}/package.json`]: JSON.stringify(manifest) };
}

test('a package with prebuilt binaries travels as installed, and fits this platform', async () => {
  const source = testFolder({
    'job.ts': "import koffi from 'koffi'; export default koffi.load(null).func('int abs(int)')(-7);",
  });
  linkKoffi(source);
  const { id, native, warnings, folder, load } = await unpacked(source);
  expect(warnings).toEqual([]);
  expect(native).toMatchObject([{ name: 'koffi', platforms: [{ os: process.platform, cpu: process.arch }] }]);
  await checkPlatform(folder, 'here');
  expect(await load()).toBe(7);
  expect((await bundleJob(join(source, 'job.ts'))).id).toBe(id);
});

test('each package keeps its version of a dependency, and compiled code shares the copy that travels', async () => {
  const user = "module.exports = require('shared');";
  const needs = { dependencies: { shared: '*' } };
  const source = testFolder({
    'job.ts': `import a from 'a'; import b from 'b'; import wrapper from 'wrapper'; import shared from 'shared';
      export default [a.version, b.version, wrapper, a === shared];`,
    ...packageAt('node_modules/shared', 'exports.version = 1;', { dependencies: { a: '*' } }),
    ...packageAt('node_modules/a', user, needs),
    ...packageAt('node_modules/.store/node_modules/b', user, needs),
    ...packageAt('node_modules/.store/node_modules/shared', 'exports.version = 2;'),
    ...packageAt('node_modules/wrapper', "module.exports = require('a');"),
    ...packageAt('node_modules/wrapper/node_modules/a', "module.exports = 'the other a';"),
    'node_modules/a/a.node': '',
    'node_modules/.store/node_modules/b/b.node': '',
    'node_modules/wrapper/node_modules/a/a.node': '',
  });
  symlinkSync('.store/node_modules/b', join(source, 'node_modules/b'));
  expect(await (await unpacked(source)).load()).toEqual([1, 2, 'the other a', true]);
});

test('an included package travels as installed, and included files are found from the working directory', async () => {
  const source = testFolder({
    'job.ts': "import load from 'plugins/load.mjs'; export default load('plugin');",
    'node_modules/plugins/load.mjs': "import plugins from './index.js'; export default plugins.load;",
    ...packageAt('node_modules/plugins', 'exports.load = (name) => require(name);', { dependencies: { plugin: '1' } }),
    ...packageAt('node_modules/plugin', "module.exports = 'loaded';"),
  });
  const { warnings, folder, load } = await unpacked(source, { include: [`${source}/node_modules/plugins`, 'LICENSE'] });
  expect([warnings, await load()]).toEqual([[], 'loaded']);
  const cwd = await prepareWorkFolder(folder, testFolder());
  expect(readFileSync(join(cwd, 'LICENSE'))).toEqual(readFileSync('LICENSE'));
});

test('a platform that does not fit is refused, unless the package is optional or external', async () => {
  const source = testFolder({ 'job.ts': "import 'foreign';", ...FOREIGN_PACKAGE });
  await expect(checkPlatform((await unpacked(source)).folder, 'here')).rejects.toThrow(MISMATCH);
  expect((await unpacked(source, { external: ['foreign'] })).native).toBeUndefined();
  const optional = testFolder({
    'job.ts': "import 'careful';",
    ...packageAt('node_modules/careful', "try { require('foreign') } catch {}", {
      optionalDependencies: { foreign: '1' },
    }),
    ...FOREIGN_PACKAGE,
  });
  expect((await unpacked(optional)).native).toBeUndefined();
});

test.each([
  ['cffaedfe0c000001', 'napi_create_int32', { os: 'darwin', cpu: 'arm64' }],
  ['7f454c460201010000000000000000000300b700', 'napi_x libc.musl-aarch64', { os: 'linux', cpu: 'arm64', libc: 'musl' }],
  ['7f454c4602010100000000000000000003003e00', 'GLIBC_2.2 node_register_module_v93', { cpu: 'x64', abi: '93' }],
])("the platform of the user's own addon is read from its header, %s", async (header, symbols, platform) => {
  const source = testFolder({ 'job.ts': "require('./mine.node');" });
  writeFileSync(join(source, 'mine.node'), Buffer.concat([Buffer.from(header, 'hex'), Buffer.from(symbols)]));
  expect((await unpacked(source)).native).toMatchObject([{ name: join(source, 'mine.node'), platforms: [platform] }]);
});

test('an addon for another Node is refused with its own remedy', () => {
  const own = currentPlatform();
  expect(platformMismatch([{ name: 'old', platforms: [{ ...own, abi: '93' }] }], 'n1', own).message).toMatch(
    /old has native code for .* ABI 93, and n1 is .* ABI \d+\. Use the same major version of Node/,
  );
});

test.each([
  ['glibc', '@a/b-linux-arm@1 @a/lib-linux-arm-gnu@2)'],
  ['musl', "@a/b-linuxmusl-arm@1 '@a/lib-linux-arm-musl@^2')"],
])('the remedy names the builds for a host with %s', (libc, expected) => {
  const builds = [
    'b-linux-arm@1',
    'b-linux-arm64@1',
    'b-linuxmusl-arm@1',
    'lib-linux-arm-gnu@2',
    'lib-linux-arm-musl@^2',
  ];
  const native = [{ name: 'b', platforms: [{ os: 'darwin' }], builds: builds.map((build) => `@a/${build}`) }];
  expect(platformMismatch(native, 'n1', { os: 'linux', cpu: 'arm', libc }).message).toContain(`--force ${expected}`);
});

test('only the builds that the hosts can use travel', async () => {
  const source = testFolder({
    'job.ts': "import 'both';",
    ...packageAt('node_modules/both', '', { optionalDependencies: { mac: '1', linux: '1' } }),
    ...packageAt('node_modules/mac', '', { os: ['darwin'], cpu: ['arm64'] }),
    ...packageAt('node_modules/linux', '', { os: ['linux'], cpu: ['x64'] }),
  });
  const { folder, native } = await unpacked(source, { platforms: async () => [{ os: 'linux' }] });
  expect(readdirSync(join(folder, 'node_modules'))).toEqual(['both', 'linux']);
  expect(native).toMatchObject([{ name: 'both', platforms: [{ os: 'linux', cpu: 'x64' }] }]);
});
