/**
 * A stream's sender may be `window` bytes of cost ahead of the messages that its receiver has started to accept.
 * It may always send the head of its next message if it is not in debt, which is how a window of zero makes progress.
 */

/** Charged per message, so that empty ones cannot pile up without bound. */
export const MESSAGE_COST = 128;

export function costOf(total: number): number {
  return MESSAGE_COST + total;
}
