// Nothing here runs: `npm run typecheck` is the test.
import { expectTypeOf } from 'vitest';
import type { Task } from '../evaluator/definitions.ts';
import {
  allGather,
  allReduce,
  allToAll,
  barrier,
  broadcast,
  channel,
  exclusiveScan,
  gather,
  reduce,
  reduceScatter,
  scan,
  scatter,
} from './declare.ts';

declare const task: Task;

interface Model {
  layers: { weights: Float32Array; bias: number[] }[];
  seen: bigint;
}

const { ops, regroup } = await task.group({
  model: broadcast<Float32Array>(),
  loss: reduce<number>('sum'),
  words: reduce((left: string, right: string) => left + right),
  lines: scatter<string[]>(),
  reports: gather<{ ok: boolean }>(),
  gradient: allReduce<Float64Array>('max'),
  share: reduceScatter<Int32Array>('sum'),
  names: allGather<string>(),
  buckets: allToAll<bigint[]>(),
  dates: channel({ codec: { id: 'date', encode: (_: Date) => new Uint8Array(), decode: () => new Date() } }),
  step: barrier(),
  average: allReduce<Model>('sum'),
  offsets: exclusiveScan<number>('sum'),
  peaks: scan<Record<string, number>>('max'),
});

expectTypeOf(await ops.average({ layers: [], seen: 0n })).toEqualTypeOf<Model>();
expectTypeOf(await ops.offsets(1)).toEqualTypeOf<number | undefined>();
expectTypeOf(await ops.peaks({})).toEqualTypeOf<Record<string, number>>();
expectTypeOf(await ops.dates.receiveAny()).toEqualTypeOf<{ from: string; value: Date }>();
expectTypeOf(await ops.loss.receive({ root: 'other' })).toEqualTypeOf<number>();
// @ts-expect-error: a named reducer takes no text
allReduce<{ name: string }>('sum');
// @ts-expect-error: nor a Map
allReduce<Map<string, number>>('sum');
expectTypeOf(await ops.model.receive()).toEqualTypeOf<Float32Array>();
expectTypeOf(await ops.loss.receive({ own: 1 })).toEqualTypeOf<number>();
expectTypeOf(await ops.words.receive()).toEqualTypeOf<string>();
expectTypeOf(await ops.lines.send(['a'], { counts: [1] })).toEqualTypeOf<string[]>();
expectTypeOf(await ops.reports.receive()).toEqualTypeOf<Map<string, { ok: boolean }>>();
expectTypeOf(await ops.gradient(new Float64Array(), { into: new Float64Array() })).toEqualTypeOf<Float64Array>();
expectTypeOf(await ops.share(new Int32Array())).toEqualTypeOf<Int32Array>();
expectTypeOf(await ops.names('a')).toEqualTypeOf<string[]>();
expectTypeOf(await ops.buckets([[1n]])).toEqualTypeOf<bigint[][]>();
expectTypeOf(await ops.dates.receive('peer')).toEqualTypeOf<Date>();
expectTypeOf(ops.step()).toEqualTypeOf<Promise<void>>();
expectTypeOf((await regroup()).ops).toEqualTypeOf(ops);

// @ts-expect-error: the value has the wrong element type
await ops.model.send(new Float64Array());
// @ts-expect-error: `into` has the wrong element type
await ops.model.receive({ into: new Float64Array() });
// @ts-expect-error: only typed arrays can be filled
await ops.loss.receive({ into: new Float64Array() });
// @ts-expect-error: no such operator was declared
await ops.accuracy(1);
// @ts-expect-error: named reducers take only numbers, bigints and typed arrays
allReduce<string>('sum');
// @ts-expect-error: a reducer returns its own type
reduce<number>((left, right) => `${left}${right}`);
// @ts-expect-error: only arrays can be scattered
scatter<Map<string, number>>();
