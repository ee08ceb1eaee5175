/** Every code is described in docs/reference/errors.md. */
export type ErrorCode =
  | 'INVALID_ARGUMENT'
  | 'NOT_ENCODABLE'
  | 'BAD_JOB'
  | 'NESTED_JOB'
  | 'JOB_STUCK'
  | 'DRIVER_CLOSED'
  | 'DRIVER_FAILED'
  | 'ABORTED'
  | 'TIMEOUT'
  | 'DEADLOCK'
  | 'TASK_FAILED'
  | 'TASK_CLOSED'
  | 'DUPLICATE_TASK'
  | 'CALL_PENDING'
  | 'EVALUATOR_BUSY'
  | 'EVALUATOR_FAILED'
  | 'UNPLACEABLE'
  | 'GROUP_FULL'
  | 'ROOT_MISSING'
  | 'NOT_ROOT'
  | 'ROOT_MISMATCH'
  | 'OPERATOR_MISMATCH'
  | 'GROUP_AMBIGUOUS'
  | 'SHAPE_MISMATCH'
  | 'REDUCER_FAILED'
  | 'MEMBER_FAILED'
  | 'MEMBER_FINISHED'
  | 'GROUP_BROKEN'
  | 'GROUP_ENDED'
  | 'STALE_GROUP'
  | 'UNREACHABLE'
  | 'UNAUTHORIZED'
  | 'VERSION_MISMATCH'
  | 'BAD_FRAME'
  | 'BAD_DATA'
  | 'STORE_FAILED'
  | 'WRITE_FAILED'
  | 'NOT_FOUND'
  | 'DUPLICATE_JOB'
  | 'JOB_KILLED'
  | 'OFFER_RESCINDED'
  | 'ENGINE_FAILED'
  | 'RATE_LIMITED'
  | 'LIMIT_EXCEEDED';

/** Where a failure happened, as far as it is known. */
export interface ErrorFacts {
  readonly group?: string;
  readonly operator?: string;
  readonly round?: number;
  /** The task at fault, which need not be the one that sees the error. */
  readonly taskId?: string;
  readonly cause?: unknown;
}

const BRAND = Symbol.for('shoal.error');

/** Every error that Shoal raises. Match on `code`, not on the message. */
export class ShoalError extends Error {
  readonly code: ErrorCode;
  declare readonly group?: string;
  declare readonly operator?: string;
  /** Which call of the operator, counting from 0. */
  declare readonly round?: number;
  /** The task at fault, which need not be the one that sees the error. */
  declare readonly taskId?: string;

  /** A program may hold two copies of this class: tsx compiles one more for CommonJS. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore-start lint/complexity/noThisInStatic: it may be a subclass
    return this === ShoalError
      ? BRAND in Object(value)
      : Object.prototype.isPrototypeOf.call(this.prototype, value as object);
    // biome-ignore-end lint/complexity/noThisInStatic: see above
  }

  constructor(code: ErrorCode, message: string, { cause, ...facts }: ErrorFacts = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    for (const [name, fact] of Object.entries(facts)) {
      if (fact !== undefined) Object.assign(this, { [name]: fact });
    }
  }
}
ShoalError.prototype.name = 'ShoalError';
Object.defineProperty(ShoalError.prototype, BRAND, { value: true });

/** What `action` returns, or undefined if it throws: for a failure that is expected, and needs no report. */
export function tryCall<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
