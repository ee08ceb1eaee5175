import type { FrameHead } from '../transport/frame.ts';
import { ROUND_MASK } from './credit.ts';

export interface Position {
  readonly round: number;
  readonly root: number;
}

/** A message that is not the one a call expects, or that no call took. Its sender named another root than this member. */
export class StrayMessage extends Error {
  readonly from: number;
  readonly sent: Position;
  readonly own: Position;

  constructor(frame: FrameHead, { round, root }: Position) {
    super(`a message of round ${frame.round} is out of place`);
    this.from = frame.from;
    this.sent = { round: round + roundsAhead(frame, round), root: frame.root };
    this.own = { round, root };
  }
}

/** Negative for a frame of an earlier round. */
export function roundsAhead(frame: FrameHead, round: number): number {
  const ahead = (frame.round - round) & ROUND_MASK;
  return ahead > ROUND_MASK / 2 ? ahead - ROUND_MASK - 1 : ahead;
}
