import { setTimeout as sleep } from 'node:timers/promises';
import { deferred, messageOf, Watchdog } from '@shoal/base';
import { encode } from '@shoal/codec';
import { onLines } from '@shoal/host';
import { dial, type Link, type TcpAddress } from '@shoal/wire';
import type { RunContext } from '../engine.ts';
import { engineError } from '../engine-error.ts';
import { isRefusal, type Kubectl } from './kubectl.ts';
import { COMMAND_IDENTITY, type HeadPorts } from './pod.ts';

const BEAT_MS = 1000;
const SILENCE_MS = 15_000;
const RETRY_MS = 200;

/** A `kubectl port-forward` to the head. If it ends or stalls, it is started again on the same local ports. */
export class Tunnel {
  private readonly opening = deferred<string>();
  /** Resolves with the master's local address. */
  readonly opened = this.opening.promise;
  private readonly ports = new Map<number, string>();
  private readonly locations = new Map<string, string>();
  private link: Link | undefined;

  constructor(
    private readonly run: RunContext,
    private readonly kubectl: Kubectl,
    private readonly head: HeadPorts,
  ) {}

  /** The local end of the head's control port, once the tunnel has opened. */
  get control(): TcpAddress {
    return { host: '127.0.0.1', port: Number(this.ports.get(this.head.control)), secure: true };
  }

  /** For the head to tell the workers on that node. */
  locate(node: string, location: string): void {
    this.locations.set(node, location);
    this.link?.send([encode([[node, location]])]);
  }

  /** Rejects if the head has been out of reach for `timeoutMs`. */
  async keepOpen(pod: string, timeoutMs: number): Promise<void> {
    let lastReplyAt = performance.now();
    const onReply = (): void => {
      lastReplyAt = performance.now();
      this.opening.resolve(`127.0.0.1:${this.ports.get(this.head.master)}`);
    };
    while (!this.run.signal.aborted) {
      const failure = await this.forward(pod, onReply).catch((error) => error);
      if (isRefusal(failure) && !this.run.started) throw failure;
      if (performance.now() - lastReplyAt > timeoutMs) {
        throw engineError(`cannot reach Pod ${pod}: ${messageOf(failure ?? 'kubectl port-forward has ended')}`);
      }
      await sleep(RETRY_MS);
    }
  }

  private async forward(pod: string, onReply: () => void): Promise<void> {
    const { tools, token } = this.run;
    const { master, control } = this.head;
    const pairs = [master, control].map((port) => `${this.ports.get(port) ?? ''}:${port}`);
    const { child, ended, kill } = tools.start(
      this.kubectl.command('port-forward', '--address=127.0.0.1', pod, ...pairs),
    );
    const listening = deferred();
    onLines(child.stdout, (line) => {
      const [, local, remote] = /^Forwarding from 127\.0\.0\.1:(\d+) -> (\d+)/.exec(line) ?? [];
      if (local) this.ports.set(Number(remote), local);
      if (Number(remote) === control) listening.resolve();
    });
    const silent = deferred<never>();
    const watchdog = new Watchdog(SILENCE_MS, () => silent.reject(new Error('it does not answer')));
    const beats = setInterval(() => this.link?.send([encode([])]), BEAT_MS);
    const holdControlLink = async (): Promise<void> => {
      await listening.promise;
      const link = await dial(this.control, token, { identity: COMMAND_IDENTITY });
      this.link = link;
      link.send([encode([...this.locations])]);
      const message = (): void => {
        watchdog.feed();
        onReply();
      };
      await new Promise((_, close) => link.receive({ message, close }));
    };
    try {
      await Promise.race([ended, silent.promise, holdControlLink()]);
    } finally {
      watchdog.stop();
      clearInterval(beats);
      this.link?.destroy();
      this.link = undefined;
      kill();
      await ended.catch(() => {});
    }
  }
}
