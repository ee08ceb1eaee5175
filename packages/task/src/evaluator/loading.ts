/** What can go wrong while an evaluator runs the top level of a task's module. */
import { globalState, messageOf, ShoalError } from '@shoal/base';
import type { TaskAddress } from '../modules/catalogue.ts';
import { importModule } from '../modules/import-module.ts';

interface Loading {
  /** The task modules that are being imported. */
  readonly pending: Set<TaskAddress>;
  /** The driver's own script, once it has been imported here. What it has begun goes on after the import. */
  main?: TaskAddress;
  /** Kept, since the module may catch it and exit. */
  refusal?: ShoalError;
}

const loading = globalState<Loading>('loading', () => ({ pending: new Set() }));

const OWN_MODULE =
  'move the tasks to a module of their own, which a bundler must keep as a file of its own (see docs/guides/deploying.md in the shoal package)';

export async function importTasks(address: TaskAddress): Promise<void> {
  if (address.isMain) loading.main = address;
  loading.pending.add(address);
  try {
    await importModule(address.moduleUrl, address.sources);
  } catch (cause) {
    throw cannotImport(address, cause);
  } finally {
    loading.pending.delete(address);
  }
}

/** A job that started itself when imported would start again in each of its evaluators, without end. */
export function refuseNestedJob(): void {
  const [address = loading.main] = loading.pending;
  if (!address) return;
  const advice = `export the job and use \`shoal run\`, or ${OWN_MODULE}`;
  const message = `${address.moduleUrl} starts a job while an evaluator imports it: ${advice}`;
  loading.refusal = new ShoalError('NESTED_JOB', message);
  throw loading.refusal;
}

/**
 * The error for an evaluator that `cause` is about to end, if the top level of a module is at fault. With
 * `hasRunOthers`, an import under way does not prove that.
 */
export function loadFailure(cause: unknown, hasRunOthers: boolean): ShoalError | undefined {
  const [pending] = loading.pending;
  const { main, refusal } = loading;
  if (refusal && (pending || main || cause === refusal)) return refusal;
  if (pending && !hasRunOthers) return cannotImport(pending, cause);
  // A second copy of a server finds its port taken only after the import.
  if (main && (cause as NodeJS.ErrnoException | undefined)?.syscall === 'listen') return cannotImport(main, cause);
  return undefined;
}

function cannotImport({ moduleUrl, isMain }: TaskAddress, cause: unknown): ShoalError {
  if ((cause as ShoalError | undefined)?.code === 'NESTED_JOB') return cause as ShoalError;
  let hint = isMain ? ` It is the program's own script, which would run again in every evaluator: ${OWN_MODULE}.` : '';
  if (/\.(test|spec)\.\w+$/.test(moduleUrl)) hint = ' Tasks cannot live in a test file: move them to their own.';
  return new ShoalError('BAD_JOB', `an evaluator cannot import ${moduleUrl}: ${messageOf(cause)}${hint}`, { cause });
}
