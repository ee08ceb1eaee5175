import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, tryCall } from '@shoal/base';
import { onLines } from '@shoal/host';
import type { RunContext } from '../engine.ts';
import type { ToolOptions } from '../tools.ts';
import type { KubernetesOptions } from './manifests.ts';

const REWATCH_MS = 1000;
const CREATE_MS = 30_000;
/** kubectl's own log, warnings and errors, as opposed to what a login helper says through it. */
const OWN_LINE = /^([IWEF]\d{4} |Warning: |error: |Error from server)/;
/** The server no longer has the version that a watch began at, which is routine. */
const EXPIRED = 410;

/** What kubectl prints in place of an object for an ERROR event. Nothing follows it. */
interface Status {
  readonly kind?: string;
  readonly code?: number;
  readonly message?: string;
}

/** A kuberc changes what commands do: it may have `delete` ask first, and so delete nothing. */
export function kubectlOptions(note: (text: string) => void): ToolOptions {
  return { env: { KUBERC: 'off' }, onPrompt: (line) => OWN_LINE.test(line) || note(`kubectl: ${line}`) };
}

/** The user's kubectl, held to one context and namespace even if they switch while the job runs. */
export class Kubectl {
  private constructor(
    private readonly run: RunContext,
    private readonly flags: readonly string[],
  ) {}

  static async open(run: RunContext, options: KubernetesOptions): Promise<Kubectl> {
    const config = JSON.parse(await run.tools.run(['kubectl', 'config', 'view', '--output=json'], '', run.signal));
    // Inside a Pod there may be no context at all, and kubectl then uses the Pod's account.
    const { context = config['current-context'] } = options;
    const known = config.contexts?.find(({ name }: { name: string }) => name === context);
    const { namespace = known?.context.namespace } = options;
    const flags = [context && `--context=${context}`, namespace && `--namespace=${namespace}`];
    return new Kubectl(run, flags.filter(Boolean));
  }

  command(...words: string[]): string[] {
    return ['kubectl', ...this.flags, ...words];
  }

  /** The first request, which prints nothing itself. A login that it sets off may ask the user, and take its time. */
  logIn(): Promise<void> {
    const { name, tools, signal } = this.run;
    return tools.runInteractively(this.command('get', `job/${name}`, '--ignore-not-found'), signal);
  }

  get(...words: string[]): Promise<string> {
    return this.run.tools.run(this.command('get', ...words), '', this.run.signal);
  }

  /** Resolves with its uid. Not cut short by the end of the run, or the object could appear after the clean-up. */
  async create(manifest: object): Promise<string> {
    this.run.signal.throwIfAborted();
    const words = ['--filename=-', '--validate=false', '--output=jsonpath={.metadata.uid}'];
    // Inside a Pod, --request-timeout would keep kubectl from using the Pod's account.
    const deadline = AbortSignal.timeout(CREATE_MS);
    return this.run.tools.run(this.command('create', ...words), JSON.stringify(manifest), deadline);
  }

  /**
   * Tells of each object, and of each change, until the run ends. A server ends every watch sooner or later, and the
   * next one lists all objects again. It rejects only for a lack of rights, and only while the run is starting.
   */
  async watch<T>(words: string[], listener: (object: T) => void): Promise<void> {
    const { run } = this;
    let interrupted = false;
    const note = (problem: string): void => {
      if (!interrupted && !run.signal.aborted)
        run.note(`the watch of ${words[0]} is interrupted, and will go on: ${problem}`);
      interrupted = true;
    };
    while (!run.signal.aborted) {
      const { child, ended } = run.tools.start(
        this.command('get', ...words, '--watch', '--output=jsonpath={@}{"\\n"}'),
      );
      onLines(child.stdout, (line) => {
        // A kubectl that is killed in mid-write leaves half a line.
        const object = tryCall<T & Status>(() => JSON.parse(line));
        if (!object || run.signal.aborted) return;
        if (object.kind === 'Status') {
          if (object.code !== EXPIRED) note(object.message ?? line);
          child.kill();
          return;
        }
        try {
          listener(object);
          interrupted = false;
        } catch (error) {
          note(`kubectl printed an object of an unknown shape (${messageOf(error)})`);
        }
      });
      await ended.catch((error) => {
        // An API server that restarts refuses everybody until it has loaded the roles.
        if (isRefusal(error) && !run.started) throw error;
        if (!child.killed) note(messageOf(error));
      });
      await sleep(REWATCH_MS);
    }
  }
}

export function isRefusal(error: unknown): boolean {
  return /forbidden/i.test(messageOf(error));
}
