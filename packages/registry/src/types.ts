import type { Operators } from '@shoal/task';

export interface GroupOptions<O extends Operators> {
  size: number;
  operators: O;
  /** Task id of the sender (broadcast, scatter) or receiver (reduce, gather). Default: rank 0. */
  root?: string;
  roots?: { [K in keyof O]?: string };
  /** Starts at `min` members, grows to `size`, and survives losses through `regroup`. */
  elastic?: { min: number };
  /** The default for every call, and for the wait for the group to start. Default: none. */
  timeoutMs?: number;
}

export interface DeclaredGroup {
  readonly name: string;
  /** Frees the name. Members that are still running get GROUP_ENDED. */
  remove(): void;
}
