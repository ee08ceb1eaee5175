import type { Change } from '@shoal/base/store';
import { decode, encode } from '@shoal/codec';
import type { SessionState } from '@shoal/wire';

type Counts = [acknowledged: number, sent: number, received: number];

/** The keys of one session. Each message that awaits its acknowledgement has its own, and is written once. */
export class SavedSession {
  private counts: Counts = [0, 0, 0];

  constructor(private readonly key: string) {}

  load(state: ReadonlyMap<string, Uint8Array>): SessionState {
    const bytes = state.get(this.key);
    if (bytes) this.counts = decode(bytes) as Counts;
    const [acknowledged, sent, received] = this.counts;
    const unacknowledged = new Map(
      range(acknowledged, sent).map((number) => [number, state.get(`${this.key}/${number}`) as Uint8Array]),
    );
    return { sent, received, unacknowledged };
  }

  /** Without a state, the session is over. */
  changes(state: SessionState | undefined): Change[] {
    const [wasAcknowledged, wasSent] = this.counts;
    const { sent, received, unacknowledged } = state ?? { sent: wasSent, received: 0, unacknowledged: new Map() };
    const acknowledged = sent - unacknowledged.size;
    this.counts = [acknowledged, sent, received];
    const message = (number: number): Change => [`${this.key}/${number}`, unacknowledged.get(number)];
    return [
      ...range(wasAcknowledged, Math.min(acknowledged, wasSent)).map(message),
      ...range(Math.max(acknowledged, wasSent), sent).map(message),
      [this.key, state && encode(this.counts)],
    ];
  }
}

function range(after: number, last: number): number[] {
  return Array.from({ length: last - after }, (_, index) => after + index + 1);
}
