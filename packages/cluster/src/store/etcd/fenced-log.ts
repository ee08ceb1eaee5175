/**
 * A byte log in etcd that only the leader can write.
 *
 * By default a transaction holds 128 operations and 1.5 MiB, so one key per entry could not make a large write atomic.
 * Instead the bytes are cut into numbered chunks, one to a transaction, and the key `head` says which chunks count.
 * It takes in a write with that write's last chunk.
 */
import { ShoalError } from '@shoal/base';
import { bytesOf, type Gateway, type RangeReply, type TxnReply, toBase64 } from './gateway.ts';
import { noLongerLeading } from './lease.ts';

const FORMAT = 1;
const CHUNK_BYTES = 512 * 2 ** 10;
const CHUNKS_PER_READ = 64;
/** One read may bring 32 MiB. */
const READ_MS = 5000;
/** What a chunk adds to `weight` beside its bytes, since many small ones are slow to load. */
const CHUNK_WEIGHT = 8 * 2 ** 10;

/** The chunks from `start` up to `end` count. `step` is different for every transaction. */
interface Head {
  readonly format: number;
  readonly start: number;
  readonly end: number;
  readonly step: number;
}

/** The leader key, and the revision at which this master created it. */
export interface Fence {
  readonly key: string;
  readonly revision: string;
}

/** One call at a time. After a failure it must not be used again. */
export class FencedLog {
  /** The cost of loading the log, in bytes. */
  weight = 0;
  private head: Head = { format: FORMAT, start: 0, end: 0, step: 0 };
  private headRevision = '0';

  constructor(
    private readonly gateway: Gateway,
    private readonly prefix: string,
    private readonly fence: Fence,
    private readonly signal: AbortSignal,
  ) {}

  async load(): Promise<Buffer> {
    const options = { signal: this.signal };
    const stored = await this.gateway.get(`${this.prefix}head`, options);
    if (stored) {
      this.head = JSON.parse(String(bytesOf(stored)));
      this.headRevision = stored.mod_revision;
    }
    const { format, start, end } = this.head;
    if (format !== FORMAT)
      throw new Error(`it is in format ${format}, and this version of Shoal reads format ${FORMAT}`);
    const chunks: Buffer[] = [];
    for (let from = start; from < end; from += CHUNKS_PER_READ) {
      const range = this.range(from, Math.min(end, from + CHUNKS_PER_READ));
      const { kvs = [] } = await this.gateway.call<RangeReply>('kv/range', range, {
        ...options,
        firstTimeoutMs: READ_MS,
      });
      chunks.push(...kvs.map(bytesOf));
    }
    if (chunks.length !== end - start) throw new Error(`${end - start - chunks.length} of its chunks are missing`);
    // An earlier leader may have died in the middle of a write.
    await this.commit({}, [{ request_delete_range: this.range(end, Number.MAX_SAFE_INTEGER) }]);
    const bytes = Buffer.concat(chunks);
    this.weight = bytes.length + chunks.length * CHUNK_WEIGHT;
    return bytes;
  }

  append(bytes: Buffer): Promise<void> {
    return this.write(bytes, this.head.start);
  }

  /** Puts `bytes` in place of the whole log. */
  replace(bytes: Buffer): Promise<void> {
    this.weight = 0;
    return this.write(bytes, this.head.end);
  }

  private async write(bytes: Buffer, start: number): Promise<void> {
    const { start: oldStart, end: first } = this.head;
    const count = Math.ceil(bytes.length / CHUNK_BYTES);
    for (let i = 0; i < count; i++) {
      const value = toBase64(bytes.subarray(i * CHUNK_BYTES, (i + 1) * CHUNK_BYTES));
      const operations: object[] = [{ request_put: { key: this.chunkKey(first + i), value } }];
      const isLast = i === count - 1;
      if (isLast && start > oldStart) operations.push({ request_delete_range: this.range(oldStart, start) });
      await this.commit(isLast ? { start, end: first + count } : {}, operations);
    }
    this.weight += bytes.length + count * CHUNK_WEIGHT;
  }

  /** Comparing the head as well as the fence makes a repeated or late copy of the transaction do nothing. */
  private async commit(change: Partial<Head>, operations: object[]): Promise<void> {
    const head = { ...this.head, ...change, step: this.head.step + 1 };
    const [key, value] = [toBase64(`${this.prefix}head`), toBase64(JSON.stringify(head))];
    const leaderKey = toBase64(this.fence.key);
    const transaction = {
      compare: [
        { key: leaderKey, target: 'CREATE', result: 'EQUAL', create_revision: this.fence.revision },
        { key, target: 'MOD', result: 'EQUAL', mod_revision: this.headRevision },
      ],
      success: [...operations, { request_put: { key, value } }],
      failure: [{ request_range: { key: leaderKey } }, { request_range: { key } }],
    };
    const reply = await this.gateway.call<TxnReply>('kv/txn', transaction, { signal: this.signal });
    if (reply.succeeded) {
      this.headRevision = reply.header.revision;
    } else {
      const [leader, stored] = reply.responses.map(({ response_range }) => response_range?.kvs?.[0]);
      if (leader?.create_revision !== this.fence.revision) throw noLongerLeading('the leader key is not its own');
      // The same value means that an earlier attempt arrived, and only its answer was lost.
      if (stored?.value !== value) throw new ShoalError('STORE_FAILED', `something else changed ${this.prefix}head`);
      this.headRevision = stored.mod_revision;
    }
    this.head = head;
  }

  private chunkKey(index: number): string {
    return toBase64(`${this.prefix}log/${String(index).padStart(16, '0')}`);
  }

  private range(from: number, to: number): object {
    return { key: this.chunkKey(from), range_end: this.chunkKey(to) };
  }
}
