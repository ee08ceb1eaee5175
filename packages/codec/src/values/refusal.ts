// Paths cost nothing while encoding succeeds: a failure collects its own as the stack unwinds.
import { CodecError } from '../codec-error.ts';
import { stackFault } from '../limits.ts';
import { Tag } from './tagged.ts';

class Refusal {
  readonly error: CodecError;
  /** Innermost first. */
  readonly trail: { container: unknown; step: string }[] = [];

  constructor(error: CodecError) {
    this.error = error;
  }
}

/** Records that `thrown` came from `step` of `container`. What the user's getters throw passes through. */
export function within(thrown: unknown, container: unknown, step: string): unknown {
  const refusal = thrown instanceof CodecError ? new Refusal(thrown) : thrown;
  if (refusal instanceof Refusal) refusal.trail.push({ container, step });
  return refusal;
}

export function cycleError(): CodecError {
  return new CodecError('CYCLE', 'cannot encode a cycle: this value contains itself');
}

/** The error the caller sees. A cycle may show first as excess depth or size, so every trail is searched for one. */
export function withPath(thrown: unknown): unknown {
  const refusal = thrown instanceof CodecError ? new Refusal(thrown) : thrown;
  if (!(refusal instanceof Refusal)) return stackFault(thrown);
  let { error } = refusal;
  let path = '';
  const seen = new Set<unknown>();
  for (const { container, step } of refusal.trail.reverse()) {
    if (seen.has(container)) {
      error = cycleError();
      break;
    }
    seen.add(container);
    path += step;
  }
  const cause = 'cause' in error ? { cause: error.cause } : {};
  return new CodecError(error.code, error.message, { ...cause, path: path.replace(/^\./, '') });
}

export function keyStep(key: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

export function partStep(tag: number, parts: unknown[], index: number): string {
  const key = parts[index & ~1];
  if (tag === Tag.bareObject || tag === Tag.escapedKeys) return keyStep(key as string);
  if (tag === Tag.set) return `.values()[${index}]`;
  if (tag !== Tag.map) return '';
  if (index % 2 === 0) return `.keys()[${index >> 1}]`;
  if (typeof key === 'string') return `.get(${JSON.stringify(key)})`;
  return typeof key === 'number' ? `.get(${key})` : `.values()[${index >> 1}]`;
}
