import {
  allGather,
  allReduce,
  allToAll,
  barrier,
  broadcast,
  type Codec,
  channel,
  exclusiveScan,
  type Group,
  gather,
  reduce,
  reduceScatter,
  type ShoalError,
  scan,
  scatter,
  type Task,
  type Topology,
} from 'shoal';

export class Point {
  constructor(
    readonly x: number,
    readonly y: number,
  ) {}
}

const pointCodec: Codec<Point> = {
  id: 'point',
  encode: ({ x, y }) => Uint8Array.of(x, y),
  decode: ([x, y]) => new Point(x, y),
};

function refuse(): never {
  throw new RangeError('these do not add up');
}

function moveInto(left: number[], right: number[]) {
  left.push(...right.splice(0));
  return left;
}

/** One set for every test of the operators. Tests pass all kinds of values, so most are untyped. */
export function operatorsWith(topology: Topology = 'auto') {
  const options = { topology };
  return {
    broadcast: broadcast(options),
    scatter: scatter(options),
    gather: gather(options),
    reduce: reduce('sum', options),
    allReduce: allReduce('sum', options),
    reduceScatter: reduceScatter('sum'),
    scan: scan('sum', options),
    exclusiveScan: exclusiveScan('sum', options),
    prefixes: scan<string>((left, right) => left + right, options),
    allGather: allGather(options),
    allToAll: allToAll(options),
    channel: channel(options),
    barrier: barrier(),
    loss: allReduce('sum'),
    accuracy: allReduce('sum'),
    product: allReduce('product'),
    min: allReduce('min'),
    max: allReduce('max'),
    concatenate: reduce<string>((left, right) => left + right, options),
    mutate: allReduce(moveInto, options),
    refuse: allReduce(refuse),
    refuseLater: allReduce<unknown>(async () => refuse()),
    points: allReduce<Point>((a, b) => new Point(a.x + b.x, a.y + b.y), { codec: pointCodec }),
  };
}

type Member = Group<ReturnType<typeof operatorsWith>> & { size: number; task: Task };

/** A task that opens the group and then plays its part. */
export function member<Input, Result>(play: (member: Member, input: Input) => Promise<Result>) {
  return async (task: Task, { topology, input }: { topology?: Topology; input: Input }) => {
    const group = await task.group(operatorsWith(topology));
    return play({ ...group, size: group.members.length, task }, input);
  };
}

/** A call's value, or the facts of its error. */
export async function outcomeOf(call: Promise<unknown>) {
  try {
    return { value: await call };
  } catch (error) {
    const { code, message, group, operator, round, taskId, stack, cause } = error as ShoalError;
    return { code, message, group, operator, round, taskId, stack, cause: (cause as Error | undefined)?.name };
  }
}
