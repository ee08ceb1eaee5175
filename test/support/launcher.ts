import { fileURLToPath } from 'node:url';

/** A launcher for `hosts()` on which every host is this machine. */
export const LOCAL_LAUNCHER = fileURLToPath(new URL('local-launcher.sh', import.meta.url));
