import { getOrInsert } from '@shoal/base';
import type { Change } from '@shoal/base/store';
import { decode, encode } from '@shoal/codec';
import type { Link } from '@shoal/wire';
import type { EvaluatorHandle, SavedEvaluator } from '../evaluators/evaluator-handle.ts';
import type { PoolPersistence } from '../evaluators/pool.ts';
import type { DriverParts } from '../parts.ts';
import type { Journaled } from './journal.ts';
import { JournaledLink } from './journaled-link.ts';
import { Recovery } from './recovery.ts';
import { SavedRegistry, valuesUnder } from './saved-registry.ts';
import { SavedSession } from './saved-session.ts';
import { SavedSpawns } from './saved-spawns.ts';
import type { SupervisorClient } from './supervisor-client.ts';
import type { DriverCredentials } from './supervisor-protocol.ts';

const EVALUATOR = 'evaluator/';
const LAST_EVALUATOR = 'evaluators';
const STORE = 'store/';

/** Makes a driver restartable: gives it the state that its predecessor left, and journals its own. */
export class DriverPersistence implements Journaled, PoolPersistence {
  readonly recovery: Recovery | undefined;
  readonly spawns: SavedSpawns;
  /** The contents of `driver.store`. */
  readonly values = new Map<string, Uint8Array>();
  private readonly sessions = new Map<string, SavedSession>();
  private readonly touched = new Set<EvaluatorHandle>();
  private readonly puts = new Map<string, Uint8Array | undefined>();

  constructor(
    private readonly parts: Omit<DriverParts, 'status' | 'close'>,
    private readonly supervisor: SupervisorClient,
    readonly credentials: DriverCredentials,
  ) {
    const { state, journal } = supervisor;
    new SavedRegistry(parts.registry, journal, state);
    for (const [key, value] of state) if (key.startsWith(STORE)) this.values.set(key.slice(STORE.length), value);
    const lastNumber = state.get(LAST_EVALUATOR);
    if (lastNumber) parts.pool.lastNumber = decode(lastNumber) as number;
    const evaluators = valuesUnder<SavedEvaluator>(state, EVALUATOR)
      .sort((left, right) => left.id.localeCompare(right.id, 'en', { numeric: true }))
      .map((saved) => parts.pool.restore(saved, this.sessionOf(saved.id).load(state)));
    this.spawns = new SavedSpawns(parts, state, (key, value) => this.put(key, value));
    this.recovery =
      credentials.attempt > 0
        ? new Recovery(parts, credentials.attempt, evaluators, this.spawns.evaluators)
        : undefined;
    parts.pool.persistence = this;
    state.clear();
  }

  /** Call it just before `main`, which then has until its first await to add its listeners. */
  begin(): void {
    const { supervisor } = this;
    const { pool, registry } = this.parts;
    const daemonGroups = pool.all().flatMap(({ daemon, task }) => (daemon && task ? registry.rostersOf(task.id) : []));
    setImmediate(() => {
      this.recovery?.begin();
      for (const { declaration } of daemonGroups) registry.remove(declaration.spec.id);
      supervisor.hearExits((id, exit) => {
        const evaluator = pool.find(id);
        if (evaluator) evaluator.exited(exit);
        else supervisor.forget(id);
      });
    });
  }

  journaled(link: Link): Link {
    return new JournaledLink(link, this.supervisor.journal);
  }

  changed(evaluator: EvaluatorHandle): void {
    this.touched.add(evaluator);
    this.supervisor.journal.touch(this);
  }

  ended(evaluator: EvaluatorHandle): void {
    this.changed(evaluator);
    this.supervisor.forget(evaluator.id);
    this.recovery?.accountFor(evaluator);
  }

  readonly store = (key: string, value?: Uint8Array): Promise<void> => {
    this.put(STORE + key, value);
    return new Promise((resolve) => this.supervisor.journal.after(resolve));
  };

  changes(): Change[] {
    const { pool } = this.parts;
    const evaluators = [...this.touched].flatMap((evaluator): Change[] => {
      const { id } = evaluator;
      const live = !evaluator.failure;
      const session = this.sessionOf(id).changes(live && !evaluator.daemon ? evaluator.session.state : undefined);
      if (!live) this.sessions.delete(id);
      return [[EVALUATOR + id, live ? encode(evaluator.save()) : undefined], ...session];
    });
    const puts = [...this.puts];
    this.touched.clear();
    this.puts.clear();
    return [...evaluators, ...puts, [LAST_EVALUATOR, encode(pool.lastNumber)]];
  }

  private put(key: string, value: Uint8Array | undefined): void {
    this.puts.set(key, value);
    this.supervisor.journal.touch(this);
  }

  private sessionOf(evaluatorId: string): SavedSession {
    return getOrInsert(this.sessions, evaluatorId, () => new SavedSession(`session/${evaluatorId}`));
  }
}
