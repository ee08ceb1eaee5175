/**
 * What Node itself reaches on one host: two pinned processes that copy arrays through mapped memory. Nothing is checked,
 * a call blocks its thread and spins, and no fault is survived. Argument: a plan of the one-host suite, or a solver's.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { ftruncateSync } from 'node:fs';
import koffi from 'koffi';
import { type Group, timePlan } from '../workload/counted-loops.ts';
import { timeSolver } from '../workload/solvers.ts';

const SLOTS = 32;
const SEGMENT_BYTES = 2 ** 16;
const SLOT_BYTES = 64 + SEGMENT_BYTES;
/** A ring starts with its two counts of slots, a pair of cache lines each. */
const RING_BYTES = 256 + SLOTS * SLOT_BYTES;
const READ_CELL = 32;
const MEMORY_FD = 3;

type Floats = Float32Array | Float64Array;
/** Sends `source`, if any, while it receives, if `receives`. What arrives is added to `addend`, if any. */
type Transfer = (source: Floats | undefined, receives: boolean, into?: Floats, addend?: Floats) => Floats;

const libc = koffi.load(null);

function connect(rank: number, Type: Float32ArrayConstructor | Float64ArrayConstructor): Transfer {
  const mmap = libc.func('intptr_t mmap(intptr_t, size_t, int, int, int, long)');
  const buffer = koffi.view(BigInt(mmap(0, 2 * RING_BYTES, 3, 1, MEMORY_FD, 0)), 2 * RING_BYTES);
  libc.func('int sched_setaffinity(int, size_t, void *)')(0, 8, Uint32Array.of(1 << rank, 0));
  const [cells, floats, width] = [new Int32Array(buffer), new Type(buffer), Type.BYTES_PER_ELEMENT];
  const [outgoing, incoming, most] = [rank * RING_BYTES, (1 - rank) * RING_BYTES, SEGMENT_BYTES / width];
  let [written, taken, read] = [0, 0, 0];
  return (source, receives, into, addend) => {
    let target = into;
    for (let sent = 0, received = 0, sending = source, receiving = receives; sending || receiving; ) {
      if (sending && written - taken === SLOTS) taken = Atomics.load(cells, outgoing / 4 + READ_CELL);
      if (sending && written - taken < SLOTS) {
        const slot = outgoing + 256 + (written % SLOTS) * SLOT_BYTES;
        cells[slot / 4] = sending.length;
        floats.set(sending.length <= most ? sending : sending.subarray(sent, sent + most), (slot + 8) / width);
        Atomics.store(cells, outgoing / 4, ++written);
        sent += most;
        if (sent >= sending.length) sending = undefined;
      }
      if (receiving && Atomics.load(cells, incoming / 4) > read) {
        const slot = incoming + 256 + (read % SLOTS) * SLOT_BYTES;
        const total = cells[slot / 4];
        target ??= allocate(Type, total);
        const segment = new Type(buffer, slot + 8, Math.min(most, total - received));
        if (addend) add(target, addend, segment, received);
        else target.set(segment, received);
        Atomics.store(cells, incoming / 4 + READ_CELL, ++read);
        received += most;
        receiving = received < total;
      }
    }
    return target as Floats;
  };
}

function allocate(Type: Float32ArrayConstructor | Float64ArrayConstructor, length: number): Floats {
  return length <= 2048 ? new Type(length) : new Type(Buffer.allocUnsafeSlow(length * Type.BYTES_PER_ELEMENT).buffer);
}

function add(target: Floats, addend: Floats, segment: Floats, at: number): void {
  for (let i = 0; i < segment.length; i++) target[at + i] = addend[at + i] + segment[i];
}

function groupOver(transfer: Transfer, rank: number): Group {
  type Options = { into?: Floats; own?: Floats } | undefined;
  const half = (array: Floats, index: number): Floats =>
    array.subarray((index * array.length) / 2, ((index + 1) * array.length) / 2);
  const collect = (source: Floats | undefined, own: Floats, options: Options): Floats[] => {
    const into = options?.into;
    const mine = into ? half(into, rank) : allocate(Float32Array, own.length);
    mine.set(own);
    const theirs = transfer(source, true, into && half(into, 1 - rank));
    return rank === 0 ? [mine, theirs] : [theirs, mine];
  };
  const send = async (value: Floats): Promise<unknown> => transfer(value, false);
  const receive = async (options: Options): Promise<Floats> => transfer(undefined, true, options?.into);
  const nothing = new Float32Array(0);
  const ops = {
    broadcast: { send, receive },
    scatter: { send, receive },
    gather: {
      send,
      receive: async (options: Options) => new Map(collect(undefined, options?.own as Floats, options).entries()),
    },
    reduce: { send, receive: async (options: Options) => transfer(undefined, true, options?.into, options?.own) },
    allReduce: async (value: Floats, options: Options) => transfer(value, true, options?.into, value),
    reduceScatter: async (value: Floats, options: Options) =>
      transfer(half(value, 1 - rank), true, options?.into, half(value, rank)),
    allGather: async (value: Floats, options: Options) => collect(value, value, options),
    allToAll: async (values: Floats[], options: Options) => collect(values[1 - rank], values[rank], options),
    channel: {
      send: async (_: string, value: Floats) => transfer(value, false),
      receive: async (_: string, options: Options) => transfer(undefined, true, options?.into),
    },
    barrier: async () => transfer(nothing, true),
  };
  return { rank, members: ['first', 'second'], ops: ops as unknown as Group['ops'] };
}

function runMember(plan: string, rank: number): Promise<unknown> {
  const parsed = JSON.parse(plan);
  if (!('solver' in parsed)) return timePlan(groupOver(connect(rank, Float32Array), rank), parsed);
  const transfer = connect(rank, Float64Array);
  const [own, total] = [new Float64Array(1), new Float64Array(1)];
  const sum = async (value: number): Promise<number> => {
    own[0] = value;
    return transfer(own, true, total, own)[0];
  };
  const halo = {
    send: async (_: string, row: Float64Array): Promise<void> => void transfer(row, false),
    receive: async (): Promise<Float64Array> => transfer(undefined, true) as Float64Array,
  };
  return timeSolver(parsed, rank, { partner: '', halo, sum }, () => sum(0));
}

/** The members get the settings that Shoal's evaluators get. */
async function runBoth(plan: string): Promise<unknown[]> {
  const [{ withAllocatorSettings }, { HEAP_START_FLAG }] = [await import('@shoal/base'), await import('@shoal/task')];
  const fd = libc.func('int memfd_create(const char *, unsigned int)')('bare', 0);
  ftruncateSync(fd, 2 * RING_BYTES);
  const members = [0, 1].map((rank) =>
    fork(process.argv[1], [plan, String(rank)], {
      stdio: ['ignore', 'inherit', 'inherit', fd, 'ipc'],
      env: withAllocatorSettings(),
      execArgv: [HEAP_START_FLAG, ...process.execArgv],
    }).on('exit', (code) => {
      // The other would spin for ever.
      if (code !== 0) for (const member of members) member.kill('SIGKILL');
    }),
  );
  return Promise.all(members.map(async (member) => (await once(member, 'message'))[0]));
}

const [plan, rank] = process.argv.slice(2);
if (rank === undefined) console.log(JSON.stringify(await runBoth(plan)));
else process.send?.(await runMember(plan, Number(rank)), () => process.disconnect());
