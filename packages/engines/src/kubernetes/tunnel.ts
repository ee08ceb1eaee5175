import { setTimeout as sleep } from 'node:timers/promises';
import { deferred, messageOf, Watchdog } from '@shoal/base';
import { onLines } from '@shoal/host';
import { dial, type Link, RpcClient } from '@shoal/wire';
import type { RunContext } from '../engine.ts';
import { engineError } from '../engine-error.ts';
import type { RunningTool } from '../tools.ts';
import { isRefusal, type Kubectl } from './kubectl.ts';
import type { HeadCalls, HeadPorts } from './pod.ts';

const BEAT_MS = 1000;
const SILENCE_MS = 15_000;

/** A `kubectl port-forward` to the head. If it ends or stalls, it is started again on the same local ports. */
export class Tunnel {
  /** Its calls wait for `keepOpen`, and fail when that does. */
  readonly control: RpcClient<HeadCalls>;
  private readonly opening = deferred<string>();
  /** Resolves with the master's local address. */
  readonly opened = this.opening.promise;
  private readonly pod = deferred<string>();
  private readonly ports = new Map<number, string>();
  private forward: (RunningTool & { readonly watchdog: Watchdog }) | undefined;
  private lastReplyAt = 0;

  constructor(
    private readonly run: RunContext,
    private readonly kubectl: Kubectl,
    private readonly head: HeadPorts,
    timeoutMs: number,
  ) {
    const isFinal = (error: unknown): boolean =>
      run.signal.aborted || (isRefusal(error) && !run.started) || performance.now() - this.lastReplyAt > timeoutMs;
    this.control = new RpcClient({ connect: () => this.connect(), giveUpAfterMs: Number.POSITIVE_INFINITY, isFinal });
  }

  /** Rejects if the head has been out of reach for `timeoutMs`. */
  async keepOpen(pod: string): Promise<void> {
    this.pod.resolve(pod);
    this.lastReplyAt = performance.now();
    while (!this.run.signal.aborted) {
      await this.control.call('beat', undefined).catch((error) => {
        throw isRefusal(error) ? error : engineError(`cannot reach Pod ${pod}: ${messageOf(error)}`);
      });
      this.lastReplyAt = performance.now();
      this.forward?.watchdog.feed();
      this.opening.resolve(`127.0.0.1:${this.ports.get(this.head.master)}`);
      await sleep(BEAT_MS);
    }
  }

  /** Each link goes through a new forward, and closes with it. */
  private async connect(): Promise<Link> {
    const { tools, token, signal } = this.run;
    const { master, control } = this.head;
    const pod = await this.pod.promise;
    this.forward?.kill();
    await this.forward?.ended.catch(() => {});
    signal.throwIfAborted();
    const pairs = [master, control].map((port) => `${this.ports.get(port) ?? ''}:${port}`);
    const tool = tools.start(this.kubectl.command('port-forward', '--address=127.0.0.1', pod, ...pairs));
    const linked = deferred<Link>();
    const watchdog = new Watchdog(SILENCE_MS, () => {
      linked.reject(new Error('it does not answer'));
      tool.kill();
    });
    this.forward = { ...tool, watchdog };
    const onEnd = (error = new Error('kubectl port-forward has ended')): void => {
      watchdog.stop();
      linked.reject(error);
    };
    tool.ended.then(() => onEnd(), onEnd);
    onLines(tool.child.stdout, (line) => {
      const [, local, remote] = /^Forwarding from 127\.0\.0\.1:(\d+) -> (\d+)/.exec(line) ?? [];
      if (local) this.ports.set(Number(remote), local);
      if (Number(remote) !== control) return;
      dial({ host: '127.0.0.1', port: Number(local), secure: true }, token).then(linked.resolve, linked.reject);
    });
    return linked.promise;
  }
}
