import { CALL_OPTIONS, type CallOptions, checkCallOptions } from '@shoal/base';

/** One object may serve a root's call and the other members', so any operator takes the names of all. */
const OPERATOR_CALL_OPTIONS = ['borrow', 'into', ...CALL_OPTIONS, 'own', 'counts', 'order', 'root'];

export function checkOperatorOptions(options: CallOptions): void {
  checkCallOptions(options, OPERATOR_CALL_OPTIONS);
}

/** Whether a call could go ahead with these options as it would with none. */
export function areValid(options: CallOptions): boolean {
  try {
    checkOperatorOptions(options);
    return !options.signal?.aborted && !('counts' in options || 'order' in options);
  } catch {
    return false;
  }
}
