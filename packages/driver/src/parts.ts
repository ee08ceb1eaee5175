import { Registry } from '@shoal/registry';
import { EvaluatorPool } from './evaluators/pool.ts';
import { Events } from './events.ts';
import { JobLifecycle } from './lifecycle.ts';
import { StallWatch } from './observation/stall-watch.ts';
import { StatusBoard } from './observation/status-board.ts';
import type { Settings } from './options.ts';
import { TaskBoard } from './tasks/task-board.ts';

export interface DriverParts {
  readonly settings: Settings;
  readonly lifecycle: JobLifecycle;
  readonly events: Events;
  readonly registry: Registry;
  readonly tasks: TaskBoard;
  readonly pool: EvaluatorPool;
  readonly status: StatusBoard;
  /** Closes all tasks and evaluators, and kills what outlasts the grace time. Rejects if a service did not stop. */
  close(reason: string): Promise<void>;
}

/** Wires a driver together. Each part is given earlier ones, and reaches later ones only through these callbacks. */
export function createParts(settings: Settings, onFailure: (error: unknown) => void): DriverParts {
  const lifecycle = new JobLifecycle(() => ({ tasks: tasks.ids().length, evaluators: pool.size }), onFailure);
  const events = new Events((error) => lifecycle.fail(error));
  const registry = new Registry(
    (taskId, notice) => tasks.tell(taskId, notice),
    (line) => settings.logger.warn(line),
  );
  const tasks: TaskBoard = new TaskBoard(settings, lifecycle, events, registry, {
    changed(task, message): void {
      status.taskChanged(task, message);
      if (!task.ended) return;
      stalls.forget(task.id);
      pool.inspected?.taskEnded(task);
    },
    waits: (task, report) => stalls.report(task.id, report),
  });
  const pool: EvaluatorPool = new EvaluatorPool(settings, lifecycle, events, tasks, {
    connected: (evaluator) => status.evaluatorConnected(evaluator),
    reported: (evaluator, report) => status.hear(evaluator, report),
    ended: (evaluator) => status.evaluatorEnded(evaluator),
    closed: () => status.close(),
  });
  const stalls = new StallWatch(settings, lifecycle, registry, tasks, pool);
  const status = new StatusBoard(settings, lifecycle, registry, pool, stalls);
  let closing: Promise<void> | undefined;
  const close = (reason: string): Promise<void> => {
    lifecycle.state = 'closed';
    stalls.stop();
    closing ??= pool.close(reason).finally(() => status.trace?.close());
    return closing;
  };
  return { settings, lifecycle, events, registry, tasks, pool, status, close };
}
