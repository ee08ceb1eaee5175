// Packages import one way and only through their exports, no files form a circle, and the root carries every dependency.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const ORDER = [
  'codec',
  'base',
  'wire',
  'task',
  'bundle',
  'host',
  'registry',
  'status',
  'driver',
  'data',
  'cluster',
  'engines',
  'dashboard',
  'cli',
];
const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const rootDependencies = readJson('package.json').dependencies;
const problems = [];
/** The files that each file imports from its own package: for values or types, statically or not. */
const importsByFile = new Map();

function checkManifest(name) {
  const { dependencies = {} } = readJson('packages', name, 'package.json');
  const references = readJson('packages', name, 'tsconfig.json').references?.map(({ path }) => path) ?? [];
  if (!ORDER.includes(name)) problems.push(`${name} has no place in the order of packages`);
  for (const [dependency, version] of Object.entries(dependencies)) {
    const sibling = /^@shoal\/(\w+)/.exec(dependency)?.[1];
    if (!sibling && rootDependencies[dependency] !== version) {
      problems.push(`${name} needs ${dependency} ${version}, which the root package.json must list too`);
    }
    if (sibling && ORDER.indexOf(sibling) >= ORDER.indexOf(name)) problems.push(`${name} may not depend on ${sibling}`);
    if (sibling && !references.includes(`../${sibling}`))
      problems.push(`${name} has no project reference to ${sibling}`);
  }
}

function mayImport(name, file, specifier) {
  const folder = join('packages', name);
  if (specifier.startsWith('.')) return !relative(folder, join(dirname(file), specifier)).startsWith('..');
  if (specifier.startsWith('node:')) return name !== 'codec' || file.endsWith('.test.ts');
  const [, sibling, subpath] = /^@shoal\/(\w+)(.*)/.exec(specifier) ?? [];
  if (!sibling) return true;
  const isDependency = readJson(folder, 'package.json').dependencies?.[`@shoal/${sibling}`];
  return isDependency && readJson('packages', sibling, 'package.json').exports[`.${subpath}`];
}

function checkFiles(name) {
  const source = join('packages', name, 'src');
  const paths = readdirSync(source, { recursive: true }).filter((path) => /\.tsx?$/.test(path));
  for (const file of paths.map((path) => join(source, path))) {
    const specifiers = Array.from(
      readFileSync(file, 'utf8').matchAll(/(?:\bfrom |\bimport[ (])'([^']+)'/g),
      ([, specifier]) => specifier,
    );
    for (const specifier of specifiers) {
      if (!mayImport(name, file, specifier)) problems.push(`${file} may not import ${specifier}`);
    }
    const own = specifiers.filter((specifier) => specifier.startsWith('.'));
    importsByFile.set(file, new Set(own.map((specifier) => join(dirname(file), specifier))));
  }
}

/** A depth-first search, which reports each import that leads back into its own path. */
function checkCircles() {
  const done = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) problems.push(`a circle: ${[...path.slice(path.indexOf(file)), file].join(' -> ')}`);
    else if (!done.has(file)) {
      for (const imported of importsByFile.get(file) ?? []) visit(imported, [...path, file]);
      done.add(file);
    }
  };
  for (const file of importsByFile.keys()) visit(file, []);
}

for (const name of readdirSync('packages')) {
  checkManifest(name);
  checkFiles(name);
}
checkCircles();

console.log(problems.join('\n') || `Imports point one way, with no circle: ${ORDER.join(' <- ')}`);
process.exitCode = problems.length > 0 ? 1 : 0;
