import { deferred, invalid, ShoalError } from '@shoal/base';
import { MAX_UNREAD_BYTES, MESSAGE_OVERHEAD_BYTES } from '@shoal/wire';
import type { GroupHost } from '../groups/membership.ts';
import { TaskGroups } from '../groups/task-groups.ts';
import { decodeValue, encodeValue } from '../values/encode-value.ts';
import { findLoadedTask, loadTask, type Task } from './definitions.ts';
import type { Submission, ToDriver } from './protocol.ts';
import type { Services } from './services.ts';

export interface TaskHost extends GroupHost {
  readonly services: Services;
  send(message: ToDriver): void;
  /** The task has asked for its signal for the first time. */
  signalRead?(): void;
}

/** One task on an evaluator, from its submission to its outcome. */
export class TaskRun {
  readonly id: string;
  readonly groups: TaskGroups;
  /** Made when the task first asks for its signal. */
  private closer: AbortController | undefined;
  private closeReason: ShoalError | undefined;
  private readonly messageListeners: ((message: unknown) => void)[] = [];
  private readonly connectionListeners: ((connected: boolean) => void)[] = [];
  private readonly heldMessages: Uint8Array[] = [];
  private heldBytes = 0;
  /** Rejected to end the task from outside its function. */
  private readonly interruption = deferred<never>();
  private over = false;

  constructor(
    private readonly submission: Submission,
    private readonly host: TaskHost,
  ) {
    this.id = submission.taskId;
    this.groups = new TaskGroups(this.id, submission.groups, host);
  }

  /** Whether the task would notice being closed. */
  get watchesSignal(): boolean {
    return this.closer !== undefined;
  }

  /** Resolves with the encoded result once all that the task sent is delivered. */
  async run(): Promise<Uint8Array> {
    const { address, classes = [], input } = this.submission;
    try {
      for (const each of classes) if (!findLoadedTask(each)) await loadTask(each);
      const run = findLoadedTask(address) ?? (await loadTask(address));
      this.host.send({ type: 'running' });
      const value = await Promise.race([
        run(this.createTask(), decodeValue(input, 'its input')),
        this.interruption.promise,
      ]);
      const result = encodeValue(value, 'its result');
      if (this.submission.groups.length > 0) await this.groups.finish();
      return result;
    } finally {
      this.over = true;
      this.groups.dispose();
      this.host.observer?.taskEnded();
    }
  }

  message(bytes: Uint8Array): void {
    if (this.messageListeners.length === 0 || this.heldMessages.length > 0) this.hold(bytes);
    else this.deliver(bytes);
  }

  driverConnection(connected: boolean): void {
    this.tell(this.connectionListeners, connected);
  }

  /** Calls go on after a plain close, so that a group can agree on where to stop. */
  close(reason: string, abandon: boolean): void {
    const fault = { code: 'TASK_CLOSED', message: reason } as const;
    if (abandon) this.groups.fail(fault);
    else this.groups.stopWaiting(fault);
    this.closeReason ??= new ShoalError(fault.code, reason, { taskId: this.id });
    this.closer?.abort(this.closeReason);
  }

  /** Ends the task without waiting for its function. */
  interrupt(error: unknown): void {
    this.interruption.reject(error);
  }

  private deliver(bytes: Uint8Array): void {
    try {
      this.tell(this.messageListeners, decodeValue(bytes, 'a message from the driver'));
    } catch (error) {
      this.interrupt(error);
    }
  }

  private hold(bytes: Uint8Array): void {
    this.heldBytes += bytes.length + MESSAGE_OVERHEAD_BYTES;
    if (this.heldBytes <= MAX_UNREAD_BYTES) {
      this.heldMessages.push(bytes);
      return;
    }
    this.heldMessages.length = 0;
    const problem = `2 GiB of messages wait for ${this.id}, which has no listener for them: call task.on('message', …)`;
    this.interrupt(new ShoalError('LIMIT_EXCEEDED', problem, { taskId: this.id }));
  }

  private tell<T>(listeners: readonly ((value: T) => unknown)[], value: T): void {
    for (const listener of [...listeners]) {
      (async () => listener(value))().catch(this.interruption.reject);
    }
  }

  private signal(): AbortSignal {
    if (!this.closer) this.host.signalRead?.();
    this.closer ??= new AbortController();
    if (this.closeReason) this.closer.abort(this.closeReason);
    return this.closer.signal;
  }

  private listen(event: string, listener: (value: never) => void): void {
    if (event === 'driverConnection') this.connectionListeners.push(listener as (connected: boolean) => void);
    else if (event !== 'message') throw invalid('the event', "'message' or 'driverConnection'", event);
    else if (this.messageListeners.push(listener as (message: unknown) => void) === 1) {
      queueMicrotask(() => {
        for (const bytes of this.heldMessages.splice(0)) this.deliver(bytes);
      });
    }
  }

  private createTask(): Task {
    const signal = (): AbortSignal => this.signal();
    const task: Task = {
      id: this.id,
      get signal(): AbortSignal {
        return signal();
      },
      group: (operators, name, options) => this.groups.group(operators, name, options),
      service: (service) => this.host.services.get(service),
      sendToDriver: (message) => {
        if (this.over)
          throw new ShoalError('TASK_CLOSED', `${this.id} has ended, so it cannot send`, { taskId: this.id });
        this.host.send({ type: 'message', bytes: encodeValue(message, 'a message to the driver') });
      },
      on: (event: string, listener: (value: never) => void) => {
        this.listen(event, listener);
        return task;
      },
    };
    return task;
  }
}
