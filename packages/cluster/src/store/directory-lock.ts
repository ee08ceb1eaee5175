/**
 * The lock is a listening Unix socket in the directory. The kernel stops it answering when its process dies, and not
 * while the process is only paused, so no pid or clock is trusted. A contender listens under a name of its own and
 * only then tries the others: of two contenders, at least one finds the other.
 */

import { createHash, randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { access, chmod, open, readdir, rm, statfs, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isLinux } from '@shoal/base';
import { exists } from '@shoal/base/store';
import { FILE_MODE, LOCK_PREFIX } from './state-directory.ts';

export interface DirectoryLock {
  /** Rejects if the lock has been removed, since another process may then have taken the directory. */
  verify(): Promise<void>;
  release(): Promise<void>;
}

/** Pauses are random and double each time, to part contenders and to outlast a holder that is still dying. */
const ATTEMPTS = 7;
const FIRST_PAUSE_MS = 4;

/** The `statfs` types of file systems that several hosts can mount. A socket answers only on its own host. */
const NETWORK_FILE_SYSTEMS = Object.values({
  nfs: 0x6969,
  cifs: 0xff534d42,
  smb2: 0xfe534d42,
  ceph: 0x00c36400,
  lustre: 0x0bd00bd0,
  gpfs: 0x47504653,
  beegfs: 0x19830326,
  fuse: 0x65735546,
});

export async function lockDirectory(directory: string): Promise<DirectoryLock> {
  for (let attempt = 1; ; attempt++) {
    const lock = await contend(directory);
    if (lock) return lock;
    if (attempt === ATTEMPTS) throw new Error('it is in use by a running process');
    await delay(randomInt(FIRST_PAUSE_MS << (attempt - 1), FIRST_PAUSE_MS << attempt));
  }
}

async function contend(directory: string): Promise<DirectoryLock | undefined> {
  const hostPrefix = `${LOCK_PREFIX}${createHash('sha256').update(hostname()).digest('hex').slice(0, 8)}.`;
  const ownName = hostPrefix + randomBytes(6).toString('hex');
  const ownPath = join(directory, ownName);
  const alias = await shortAlias(directory);
  const server = createServer((socket) => socket.destroy()).unref();
  // Failing to accept a caller does not loosen the lock.
  server.on('error', () => {});

  async function release(): Promise<void> {
    await new Promise((closed) => server.close(closed));
    await rm(ownPath, { force: true });
  }

  async function isAlone(): Promise<boolean> {
    for (const name of await readdir(directory)) {
      if (!name.startsWith(LOCK_PREFIX) || name === ownName) continue;
      if (await answers(join(alias.path, name))) return false;
      if (!name.startsWith(hostPrefix) && NETWORK_FILE_SYSTEMS.includes((await statfs(directory)).type >>> 0)) {
        throw new Error(`it is locked from another host. If that process has ended, remove ${join(directory, name)}`);
      }
      await rm(join(directory, name), { force: true });
    }
    // A rival that called between this socket's creation and its listening has removed it as dead.
    return exists(chmod(ownPath, FILE_MODE));
  }

  async function verify(): Promise<void> {
    if (!(await exists(access(ownPath)))) throw new Error('its directory or its lock has been removed');
  }

  let isHeld = false;
  try {
    await once(server.listen({ path: join(alias.path, ownName), exclusive: true }), 'listening');
    isHeld = await isAlone();
    return isHeld ? { verify, release } : undefined;
  } finally {
    if (!isHeld) await release();
    await alias.remove();
  }
}

/** A socket's path may have about 100 bytes. This names any directory in fewer, for as long as sockets are opened. */
async function shortAlias(directory: string): Promise<{ path: string; remove(): Promise<void> }> {
  if (isLinux()) {
    const handle = await open(directory, 'r');
    return { path: `/proc/self/fd/${handle.fd}`, remove: () => handle.close() };
  }
  // Not in TMPDIR, which on macOS takes half of those bytes.
  const path = `/tmp/shoal-${randomBytes(12).toString('hex')}`;
  await symlink(resolve(directory), path);
  return { path, remove: () => rm(path, { force: true }) };
}

async function answers(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ECONNREFUSED' || code === 'ENOENT') return false;
    // The holder is paused with a full backlog, or is closing just now.
    if (code === 'EAGAIN' || code === 'ECONNRESET') return true;
    throw error;
  } finally {
    socket.destroy();
  }
}
