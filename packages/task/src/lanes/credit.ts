/**
 * A stream's sender may be `window` bytes of cost ahead of the messages that its receiver has opened. It may always send
 * the head of its next message if it is not in debt, which is how a window of zero makes progress.
 */

/** Charged per message, so that empty ones cannot pile up without bound. */
export const MESSAGE_COST = 128;

/** A frame carries only the low bits of its round, which is enough to notice one that is out of place. */
export const ROUND_MASK = 2 ** 30 - 1;
