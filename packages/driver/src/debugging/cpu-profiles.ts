import { accessSync, constants, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, ShoalError, tryCall } from '@shoal/base';
import type { Logger } from '../options.ts';
import type { TaskEvaluator } from '../tasks/task-handle.ts';

/** The folder that `cpuProf` names. Each evaluator sends its profile as it closes. */
export class CpuProfiles {
  private readonly folder: string;
  private readonly received = new WeakSet<TaskEvaluator>();
  private failure: ShoalError | undefined;

  /** A folder that cannot be written is refused before the job has done any work. */
  constructor(
    folder: string,
    private readonly logger: Logger,
  ) {
    this.folder = resolve(folder);
    try {
      mkdirSync(this.folder, { recursive: true });
      accessSync(this.folder, constants.W_OK);
    } catch (cause) {
      throw this.error('INVALID_ARGUMENT', cause);
    }
  }

  save(evaluator: TaskEvaluator, json: string): void {
    const path = join(this.folder, `${evaluator.id}.cpuprofile`);
    const partial = `${path}.partial`;
    this.received.add(evaluator);
    try {
      writeFileSync(partial, json);
      renameSync(partial, path);
    } catch (cause) {
      tryCall(() => rmSync(partial));
      this.failure ??= this.error('WRITE_FAILED', cause);
    }
    evaluator.tell({ type: 'profileSaved' });
  }

  evaluatorEnded(evaluator: TaskEvaluator): void {
    if (evaluator.contact && !this.received.has(evaluator))
      this.logger.warn(`${evaluator.id} ended without a CPU profile`);
  }

  requireWritten(): void {
    if (this.failure) throw this.failure;
  }

  private error(code: ShoalError['code'], cause: unknown): ShoalError {
    return new ShoalError(code, `cannot write CPU profiles to ${this.folder}: ${messageOf(cause)}`);
  }
}
