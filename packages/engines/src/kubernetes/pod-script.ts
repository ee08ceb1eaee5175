import { CHECK_NODE, UNPACK_RUNTIME } from '@shoal/bundle/runtime';

export const SECRET_FOLDER = '/var/run/shoal';
const RUNTIME_FOLDER = '/tmp/shoal-runtime';

/** What a Pod runs with `node -e`. Process 1 ignores a signal that it has no handler for. */
export const POD_SCRIPT = `
process.on('SIGTERM', () => process.exit());
${CHECK_NODE}
${UNPACK_RUNTIME}
for (const name of ['archive', 'native']) {
  const file = path.join('${SECRET_FOLDER}', name);
  if (fs.existsSync(file)) unpack(fs.readFileSync(file), '${RUNTIME_FOLDER}');
}
import('${RUNTIME_FOLDER}/engine-process.js');
`.trim();
