/** Code for a host that has nothing of Shoal yet, in syntax that an old Node can parse. */

/** The exit code of a shell for a program that it cannot run. */
const CANNOT_RUN = 126;

export const CHECK_NODE = `
const [major, minor] = process.versions.node.split('.').map(Number);
if (!(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19))) {
  console.error('Shoal needs Node 20.19 or later, but not 21 to 22.11, and ' + process.execPath + ' is ' + process.version);
  process.exit(${CANNOT_RUN});
}`.trim();

/** Defines `unpack(archive, folder)`, given `fs`, `path` and `zlib`. */
export const UNPACK_RUNTIME = `
function unpack(archive, folder) {
  const bytes = zlib.brotliDecompressSync(archive);
  let at = bytes.indexOf(10) + 1;
  for (const [name, size] of JSON.parse(bytes.subarray(0, at)).files) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, bytes.subarray(at, (at += size)));
  }
}`.trim();
