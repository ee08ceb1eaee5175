import { decode, encode } from '@shoal/codec';
import type { Link } from '@shoal/wire';
import type { DriverCore } from '../core.ts';
import type { EvaluatorHandle, EvaluatorState } from '../evaluators/evaluator-handle.ts';
import { HeldLink } from './held-link.ts';
import type { Journal, Journaled } from './journal.ts';
import { Recovery } from './recovery.ts';
import { SavedRegistry, valuesUnder } from './saved-registry.ts';
import { SavedSession } from './saved-session.ts';
import { SavedSpawns } from './saved-spawns.ts';
import type { Change } from './state-store.ts';
import type { SupervisorClient } from './supervisor-client.ts';
import type { DriverPass } from './supervisor-protocol.ts';

const EVALUATOR = 'evaluator/';
const LAST_EVALUATOR = 'evaluators';
const STORE = 'store/';

/** Makes a driver restartable: gives it the state that its predecessor left, and journals its own. */
export class Continuity implements Journaled {
  readonly recovery: Recovery | undefined;
  readonly spawns: SavedSpawns;
  /** The contents of `driver.store`. */
  readonly values = new Map<string, Uint8Array>();
  private readonly journal: Journal;
  private readonly sessions = new Map<string, SavedSession>();
  private readonly changed = new Set<EvaluatorHandle>();
  private readonly puts = new Map<string, Uint8Array | undefined>();

  constructor(
    private readonly core: DriverCore,
    private readonly supervisor: SupervisorClient,
    readonly pass: DriverPass,
  ) {
    const { state, journal } = supervisor;
    this.journal = journal;
    new SavedRegistry(core.registry, journal, state);
    for (const [key, value] of state) if (key.startsWith(STORE)) this.values.set(key.slice(STORE.length), value);
    const lastNumber = state.get(LAST_EVALUATOR);
    if (lastNumber) core.pool.lastNumber = decode(lastNumber) as number;
    const evaluators = valuesUnder<EvaluatorState>(state, EVALUATOR)
      .sort((left, right) => left.id.localeCompare(right.id, 'en', { numeric: true }))
      .map((saved) => core.pool.restore(saved, this.sessionOf(saved.id).load(state)));
    this.spawns = new SavedSpawns(core, state, (key, value) => this.put(key, value));
    this.recovery = pass.attempt > 0 ? new Recovery(core, pass.attempt, evaluators, this.spawns.evaluators) : undefined;
    state.clear();
  }

  /** Call it just before `main`, which then has until its first await to add its listeners. */
  begin(): void {
    const { core, supervisor } = this;
    const daemonGroups = core.tasks.daemonIds().flatMap((id) => core.registry.rostersOf(id));
    setImmediate(() => {
      this.recovery?.begin();
      for (const { declaration } of daemonGroups) core.registry.remove(declaration.spec.id);
      supervisor.hearExits((id, exit) => {
        const evaluator = core.pool.find(id);
        if (evaluator) evaluator.exited(exit);
        else supervisor.forget(id);
      });
    });
  }

  hold(link: Link): Link {
    return new HeldLink(link, this.journal);
  }

  touch(evaluator: EvaluatorHandle): void {
    this.changed.add(evaluator);
    this.journal.touch(this);
  }

  ended(evaluator: EvaluatorHandle): void {
    this.touch(evaluator);
    this.supervisor.forget(evaluator.id);
    this.recovery?.accountFor(evaluator);
  }

  /** Resolves once the value, or without one its deletion, is durable. */
  store(key: string, value: Uint8Array | undefined): Promise<void> {
    this.put(STORE + key, value);
    return new Promise((resolve) => this.journal.after(resolve));
  }

  changes(): Change[] {
    const { pool } = this.core;
    const evaluators = [...this.changed].flatMap((evaluator): Change[] => {
      const { id } = evaluator;
      const live = pool.find(id) !== undefined;
      const session = this.sessionOf(id).changes(live ? evaluator.sessionState : undefined);
      if (!live) this.sessions.delete(id);
      return [[EVALUATOR + id, live ? encode(evaluator.save()) : undefined], ...session];
    });
    const puts = [...this.puts];
    this.changed.clear();
    this.puts.clear();
    return [...evaluators, ...puts, [LAST_EVALUATOR, encode(pool.lastNumber)]];
  }

  private put(key: string, value: Uint8Array | undefined): void {
    this.puts.set(key, value);
    this.journal.touch(this);
  }

  private sessionOf(evaluatorId: string): SavedSession {
    const session = this.sessions.get(evaluatorId) ?? new SavedSession(`session/${evaluatorId}`);
    this.sessions.set(evaluatorId, session);
    return session;
  }
}
