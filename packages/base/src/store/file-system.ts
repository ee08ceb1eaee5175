import { open } from 'node:fs/promises';

/** A new name is durable only once its directory is. */
export async function syncDirectory(directory: string): Promise<void> {
  const handle = await open(directory, 'r');
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Undefined if the file that `operation` works on is not there. */
export function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  return operation.catch((error) => (error.code === 'ENOENT' ? undefined : Promise.reject(error)));
}

export async function exists(operation: Promise<void>): Promise<boolean> {
  return (await unlessMissing(operation.then(() => true))) ?? false;
}
