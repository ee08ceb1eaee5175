// Imports between packages point one way, and the root package carries every outside dependency.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const ORDER = ['codec', 'wire', 'task', 'driver', 'cluster', 'cli'];
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const rootDependencies = readJson('package.json').dependencies;
const problems = [];

for (const name of readdirSync('packages')) {
  const folder = join('packages', name);
  const { dependencies = {} } = readJson(join(folder, 'package.json'));
  if (!ORDER.includes(name)) problems.push(`${folder} has no place in the order of packages`);
  for (const [dependency, version] of Object.entries(dependencies)) {
    if (!dependency.startsWith('@shoal/') && rootDependencies[dependency] !== version) {
      problems.push(`${folder} needs ${dependency} ${version}, which the root package.json must list too`);
    }
  }
  const files = readdirSync(join(folder, 'src'), { recursive: true }).filter((file) => /\.tsx?$/.test(file));
  for (const file of files.map((path) => join(folder, 'src', path))) {
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(/(?:\bfrom |\bimport[ (])'([^']+)'/g)) {
      const target = /^@shoal\/(\w+)/.exec(specifier)?.[1];
      const leavesPackage =
        specifier.startsWith('.') && relative(folder, join(dirname(file), specifier)).startsWith('..');
      const pointsRight = target !== undefined && ORDER.indexOf(target) >= ORDER.indexOf(name);
      const needsNode = name === 'codec' && specifier.startsWith('node:') && !file.endsWith('.test.ts');
      if (leavesPackage || pointsRight || needsNode) problems.push(`${file} may not import ${specifier}`);
    }
  }
}

console.log(problems.join('\n') || `Imports point one way: ${ORDER.join(' <- ')}`);
process.exitCode = problems.length > 0 ? 1 : 0;
