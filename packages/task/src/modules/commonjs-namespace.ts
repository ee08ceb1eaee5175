/**
 * The namespace of a CommonJS module, alike in a local run and a bundle. It has every property of `module.exports`,
 * where Node has only those that it can detect. As in Node, each keeps the value that it had when first imported.
 */

/** Code for a function from `module.exports` to the namespace. It is one line, so that no line number moves. */
export const NAMESPACE_OF = `((value) => {
  if (Object(value) !== value) return { default: value };
  if (process.getBuiltinModule('node:util').types.isModuleNamespaceObject(value)) return value;
  const known = (globalThis[Symbol.for('shoal.namespaces')] ??= new WeakMap());
  if (known.has(value)) return known.get(value);
  const properties = Object.getOwnPropertyDescriptors(value);
  for (const [name, property] of Object.entries(properties)) if (property.get) property.get = () => value[name];
  properties.default = { value, enumerable: true };
  return known.set(value, Object.create(Object.getPrototypeOf(value), properties)).get(value);
})`.replace(/\n */g, ' ');

const COMPLETE = `function __shoalComplete(namespace, specifier) {
  const url = import.meta.resolve(specifier), { cache } = process.getBuiltinModule('node:module').createRequire(import.meta.url);
  const loaded = url.startsWith('file:') && cache[process.getBuiltinModule('node:url').fileURLToPath(url)];
  return loaded && loaded.exports === namespace.default ? ${NAMESPACE_OF}(loaded.exports) : namespace;
}`.replace(/\n */g, ' ');

/** Makes `import * as` and `import()` in transpiled code give that namespace. */
export function withFullNamespaces(
  code: string,
  dynamicImports: readonly string[],
  mayBeCommonJs: (specifier: string) => boolean,
): string {
  let prelude = '';
  let body = code.replace(/^import ((?:\S+, )?)\* as (\S+) from "(.*)";$/gm, (statement, first, name, specifier) => {
    if (!mayBeCommonJs(specifier)) return statement;
    prelude += `const ${name} = __shoalComplete(__shoal_${name}, "${specifier}");`;
    return `import ${first}* as __shoal_${name} from "${specifier}";`;
  });
  for (const specifier of new Set(dynamicImports.filter(mayBeCommonJs))) {
    const quoted = JSON.stringify(specifier);
    body = body.replaceAll(`import(${quoted})`, (call) => `${call}.then((found) => __shoalComplete(found, ${quoted}))`);
  }
  return body === code ? code : COMPLETE + prelude + body.replace(/^#!/, '//');
}
