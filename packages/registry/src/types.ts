import type { Operators } from '@shoal/task';

/** For `driver.groups.declare`. */
export interface GroupOptions<O extends Operators> {
  /** How many members it has, up to 65,536. */
  size: number;
  /** Its tasks pass the same declarations to `task.group`. */
  operators: O;
  /** Task id of the sender (broadcast, scatter) or receiver (reduce, gather). Default: rank 0. */
  root?: string;
  /** Task ids by operator, in place of `root`. */
  roots?: { [K in keyof O]?: string };
  /** Starts at `min` members, grows to `size`, and survives losses through `regroup`. */
  elastic?: { min: number };
  /** The default for every call, and for the wait for the group to start. Default: none. */
  timeoutMs?: number;
}

/** A group as the driver sees it. Tasks join it through the `groups` of `submit`. */
export interface DeclaredGroup {
  readonly name: string;
  /** Frees the name. Members that are still running get GROUP_ENDED. */
  remove(): void;
}
