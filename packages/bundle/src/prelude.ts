import { BUNDLE_LAYOUT } from '@shoal/task';

/**
 * The top of a bundle's main file. Unlike import, require looks in NODE_PATH, but it cannot resolve a package that exports
 * only to import. Node resolves that one, from inside its folder, where a package can import itself by name.
 */
export const PRELUDE = `
const require = process.getBuiltinModule('node:module').createRequire(import.meta.url), __shoalRequire = require;
function __shoalPlace(path) {
  const url = new URL('./${BUNDLE_LAYOUT.files}' + path, import.meta.url).href;
  const filename = require('node:url').fileURLToPath(url);
  return { url, filename, dirname: require('node:path').dirname(filename) };
}
function __shoalExternal(specifier) {
  try {
    require.resolve(specifier);
  } catch (error) {
    if (error.code !== 'ERR_PACKAGE_PATH_NOT_EXPORTED') throw error;
    const name = specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
    const cwd = require.resolve.paths(name).map((folder) => folder + '/' + name).find(require('node:fs').existsSync);
    const words = ['--input-type=module', '--eval', 'console.log(import.meta.resolve(process.argv[1]))', specifier];
    const options = { cwd, env: { ...process.env, NODE_OPTIONS: '' }, stdio: 'pipe', encoding: 'utf8' };
    const url = require('node:child_process').execFileSync(process.execPath, words, options);
    return require(require('node:url').fileURLToPath(url.trim()));
  }
  return require(specifier);
}`;
