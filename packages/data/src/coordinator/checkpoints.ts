/**
 * A checkpoint serves only the iteration that made it. An iteration is known by its key, its steps, its partitions and
 * its initial state, and not by its place among the calls, since a restarted `main` may skip some. Whenever that leaves
 * a doubt, the iteration starts from its initial state, which is always right.
 */
import { createHash } from 'node:crypto';
import { checkName, invalid, ShoalError } from '@shoal/base';
import type { Driver } from '@shoal/driver';

/** Where an iteration stands: `round` is the next to run. */
export interface Position<Q> {
  round: number;
  state: Q;
}

/** What an iteration starts from. */
export interface Origin {
  /** A digest of the steps and the partitions' specs. */
  readonly data: string;
  /** The same specs may give other data after a reload. */
  readonly reloads: number;
  readonly initial: Uint8Array;
}

/** The value in the store. */
interface Saved<Q> extends Position<Q> {
  readonly identity: string;
  readonly reloads: number;
  /** Of the driver that wrote it. */
  readonly attempt: number;
  /** An iteration of the same identity had finished before. A later driver cannot tell which of the two it is running. */
  readonly repeat: boolean;
}

/** One iteration's exclusive use of its key. */
export interface Checkpoint<Q> {
  /** What this iteration saved before, or else why what the key holds is of no use. */
  read(): Promise<{ position?: Position<Q>; refusal?: string }>;
  save(position: Position<Q>): Promise<void>;
  /** Deletes it in this turn, so that a restarted driver finds either it or what the caller stored of the result. */
  finish(): void;
  release(): void;
}

const FILTER_BYTES = 2 ** 20;

/** The checkpoints of one driver. */
export class Checkpoints {
  private readonly keysInUse = new Set<string>();
  /** By identity, what an earlier driver left under a key that another iteration has taken since. */
  private readonly displaced = new Map<string, Saved<unknown>>();
  /** A Bloom filter of the identities that have finished. A false positive only makes a restart begin at round 0. */
  private readonly finished = new Uint8Array(FILTER_BYTES);

  constructor(private readonly driver: Pick<Driver, 'store' | 'restart'>) {}

  claim<Q>(key: string, { data, reloads, initial }: Origin): Checkpoint<Q> {
    checkName('checkpoint', key);
    if (this.keysInUse.has(key)) {
      throw new ShoalError('INVALID_ARGUMENT', `another iteration is using the checkpoint "${key}"`);
    }
    this.keysInUse.add(key);
    const { store, restart } = this.driver;
    const attempt = restart?.attempt ?? 0;
    const digest = createHash('sha256')
      .update(JSON.stringify([key, data]))
      .update(initial)
      .digest();
    const identity = digest.toString('hex');
    const [byte, bit] = [digest.readUInt32LE() % FILTER_BYTES, 1 << (digest[4] % 8)];
    const repeat = (this.finished[byte] & bit) !== 0;
    return {
      read: async () => {
        const stored = checkSaved(key, await store.get(key));
        if (stored && stored.identity !== identity && stored.attempt < attempt) {
          this.displaced.set(stored.identity, stored);
        }
        const saved = stored?.identity === identity ? stored : (this.displaced.get(identity) ?? stored);
        this.displaced.delete(identity);
        if (!saved) return {};
        if (saved.identity !== identity || saved.reloads !== reloads) {
          return { refusal: 'it was made from another initial state or other data' };
        }
        if (saved.repeat && saved.attempt < attempt) {
          return { refusal: 'several iterations had this key, initial state and data, so give each its own key' };
        }
        return { position: { round: saved.round, state: saved.state as Q } };
      },
      save: ({ round, state }) =>
        store.set(key, { round, state, identity, reloads, attempt, repeat } satisfies Saved<Q>),
      finish: () => {
        this.finished[byte] |= bit;
        void store.delete(key);
      },
      release: () => void this.keysInUse.delete(key),
    };
  }
}

function checkSaved(key: string, value: unknown): Saved<unknown> | undefined {
  const saved = value as Saved<unknown> | undefined;
  if (saved === undefined || (Number.isInteger(saved?.round) && 'state' in saved)) return saved;
  throw invalid(`the store's value for "${key}"`, 'a checkpoint or unset', value);
}
