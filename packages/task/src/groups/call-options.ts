import { CALL_OPTIONS, type CallOptions, checkCallOptions } from '@shoal/base';

/** One object may serve a root's call and the other members', so any operator takes the names of all. */
const OPERATOR_CALL_OPTIONS = ['borrow', 'into', ...CALL_OPTIONS, 'own', 'counts', 'order', 'root'];

export function checkOperatorOptions(options: CallOptions): void {
  checkCallOptions(options, OPERATOR_CALL_OPTIONS);
}

/** The options of a tight loop are told apart first, since the full check costs as much as a small call. */
export function areValid(options: CallOptions): boolean {
  let isPlain = typeof options === 'object';
  for (const name in options) isPlain &&= name === 'borrow' || name === 'into' || name === 'own' || name === 'root';
  if (isPlain) return true;
  try {
    checkOperatorOptions(options);
    return !options.signal?.aborted;
  } catch {
    return false;
  }
}
