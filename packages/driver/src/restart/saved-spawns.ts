import { createHash } from 'node:crypto';
import { encode } from '@shoal/codec';
import type { Roster } from '@shoal/registry';
import { decodeValue, encodeValue } from '@shoal/task';
import type { EvaluatorHandle } from '../evaluators/evaluator-handle.ts';
import { Spawned, type SpawnParts, type SpawnPlan } from '../spawned.ts';
import { valuesUnder } from './saved-registry.ts';

interface SpawnRecord {
  readonly fingerprint: string;
  readonly group: number;
  /** By rank. */
  readonly evaluatorIds: readonly string[];
}

/** A call of the earlier driver that this one has not repeated yet. */
interface Orphan {
  readonly fingerprint: string | undefined;
  readonly spawned: Spawned;
  readonly messages: [message: unknown, rank: number][];
  onMessage?: (message: unknown, rank: number) => void;
}

const SPAWN = 'spawn/';

/** The calls of `spawn` that are under way. After a restart, the same call takes over the tasks of the earlier one. */
export class SavedSpawns {
  /** Those of the calls that were under way at the restart. */
  readonly evaluators = new Set<EvaluatorHandle>();
  private readonly orphans: Orphan[] = [];

  constructor(
    private readonly parts: SpawnParts,
    state: ReadonlyMap<string, Uint8Array>,
    private readonly put: (key: string, value: Uint8Array | undefined) => void,
  ) {
    const records = valuesUnder<SpawnRecord>(state, SPAWN).sort((left, right) => left.group - right.group);
    for (const record of records) this.orphans.push(this.restore(record, state));
  }

  /** The same for two calls that would start the same tasks with the same inputs. */
  fingerprint({ task, request, inputOf }: SpawnPlan, settings: readonly unknown[]): string {
    const hash = createHash('sha256').update(JSON.stringify([task, request.count, ...settings]));
    for (let rank = 0; rank < request.count; rank++) hash.update(inputOf(rank, `rank ${rank}`));
    return hash.digest('hex');
  }

  adopt(fingerprint: string, onMessage: Orphan['onMessage']): Spawned | undefined {
    const index = this.orphans.findIndex((orphan) => orphan.fingerprint === fingerprint);
    if (index < 0) return undefined;
    const [orphan] = this.orphans.splice(index, 1);
    orphan.onMessage = onMessage ?? ((): void => {});
    for (const held of orphan.messages.splice(0)) this.parts.events.call(orphan.onMessage, ...held);
    return orphan.spawned;
  }

  add(fingerprint: string, spawned: Spawned): void {
    spawned.onChange = () => this.save(fingerprint, spawned);
    spawned.onChange();
  }

  /** Called when the results are about to be returned, or a task has failed. */
  remove({ group, results }: Spawned): void {
    this.put(SPAWN + group, undefined);
    for (const rank of results.keys()) this.put(resultKey(group, rank), undefined);
  }

  /** `main` has returned without repeating these calls, so nobody wants their results. */
  releaseOrphans(): void {
    for (const { spawned } of this.orphans.splice(0)) {
      void spawned.release().then(() => this.remove(spawned));
    }
  }

  private save(fingerprint: string, { group, members, results, isRecovering }: Spawned): void {
    const record: SpawnRecord = { fingerprint, group, evaluatorIds: members.map((member) => member?.id ?? '') };
    this.put(SPAWN + group, encode(record));
    if (isRecovering) return;
    for (const [rank, result] of results.entries()) {
      // An earlier attempt may have left one.
      this.put(resultKey(group, rank), undefined);
      this.saveResult(group, rank, result);
    }
  }

  private saveResult(group: number, rank: number, result: Promise<unknown>): void {
    result.then(
      (value) => this.put(resultKey(group, rank), encodeValue(value, `the result of rank ${rank}`)),
      () => {},
    );
  }

  private restore(record: SpawnRecord, state: ReadonlyMap<string, Uint8Array>): Orphan {
    const { group, evaluatorIds } = record;
    const found = evaluatorIds.map((id) => this.parts.pool.find(id));
    const spawned = new Spawned(this.parts, this.parts.registry.roster(group) as Roster, found);
    const results = found.map((evaluator, rank) => {
      const kept = state.get(resultKey(group, rank));
      const task = evaluator?.task;
      if (kept) return new Promise((resolve) => resolve(decodeValue(kept, `the result of rank ${rank}`)));
      if (!task || (task.closeReason && !spawned.isRecovering)) return undefined;
      task.onMessage = (message) =>
        orphan.onMessage ? orphan.onMessage(message, rank) : orphan.messages.push([message, rank]);
      this.saveResult(group, rank, task.result);
      return task.result;
    });
    for (const evaluator of spawned.evaluators) this.evaluators.add(evaluator);
    spawned.follow(results.map((result) => result ?? Promise.resolve()));
    spawned.onChange = () => this.save(record.fingerprint, spawned);
    // A call that had failed already is not taken over: the job may well be trying again.
    const hasFailed = spawned.isRecovering ? spawned.isReleased : results.includes(undefined);
    const fingerprint = hasFailed ? undefined : record.fingerprint;
    const orphan: Orphan = { fingerprint, spawned, messages: [] };
    return orphan;
  }
}

function resultKey(group: number, rank: number): string {
  return `result/${group}/${rank}`;
}
