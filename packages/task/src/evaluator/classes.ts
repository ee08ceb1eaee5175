/** The classes of a job. They are found as tasks are, so an evaluator has them whatever its task's module imports. */
import { globalState, invalid, messageOf, ShoalError } from '@shoal/base';
import type { ClassEntry } from '@shoal/codec';
import { setJobClasses } from '@shoal/wire';
import { findDefinition, type TaskAddress } from '../modules/catalogue.ts';
import { define } from './definitions.ts';

interface ClassDefinition {
  readonly address: TaskAddress;
  /** Equal for the definitions that one run of a module's top level made. */
  readonly load: unknown;
  readonly entries: readonly ClassEntry[];
}

const known = globalState('classes', () => ({ definitions: [] as readonly ClassDefinition[] }));

/**
 * Lets instances of these classes travel wherever the job's values do. Call it at the top level: every evaluator
 * imports `moduleUrl` before it runs a task.
 */
// biome-ignore lint/suspicious/noExplicitAny: each entry has types of its own, which one array type cannot state.
export function defineClasses(moduleUrl: string, classes: readonly ClassEntry<any, any>[]): void {
  if (!Array.isArray(classes)) throw invalid('classes', 'an array of { name, class, encode, decode }', classes);
  const name = `defineClasses ${classes.map((entry) => String(entry?.name)).join(', ')}`;
  const parts = classes.flatMap((entry) => [entry?.encode, entry?.decode]);
  const [address] = define(moduleUrl, [{ name, run(): void {}, parts }], defineClasses);
  const added = { address, load: findDefinition(address)?.load, entries: [...classes] };
  // The new entries come first, so that an error counts them as the caller does.
  const definitions = [added, ...known.definitions.filter((earlier) => !isReloaded(earlier, added))];
  try {
    setJobClasses(definitions.flatMap(({ entries }) => entries));
  } catch (cause) {
    throw new ShoalError('INVALID_ARGUMENT', `defineClasses: ${messageOf(cause)}`, { cause });
  }
  known.definitions = definitions;
}

/** What an evaluator must load to know the classes of this process, oldest first. Undefined if there are none. */
export function classAddresses(): TaskAddress[] | undefined {
  return known.definitions.length > 0 ? known.definitions.map(({ address }) => address).reverse() : undefined;
}

/** A test runner or a development server may run a module again, which makes new classes with the old names. */
function isReloaded(earlier: ClassDefinition, later: ClassDefinition): boolean {
  const isSameModule = earlier.address.moduleUrl === later.address.moduleUrl;
  const isNewLoad = earlier.load !== later.load || (later.address.origin?.copy ?? 0) > 0;
  const sharesName = earlier.entries.some(({ name }) => later.entries.some((entry) => entry?.name === name));
  return isSameModule && isNewLoad && sharesName;
}
