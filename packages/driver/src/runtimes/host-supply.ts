import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getOrInsert, messageOf, ShoalError } from '@shoal/base';
import { idOf, type Platform, platformMismatch } from '@shoal/bundle';
import type { BundledJob } from '@shoal/bundle/job';
import { packNativePart, packRuntime, runtimeEntries, runtimeId } from '@shoal/bundle/runtime';
import { type AgentBoot, type AgentRequest, type FileHash, preloadedFiles } from '@shoal/host';
import { sourceFiles, taskModules } from '@shoal/task';
import { requireIncluded } from './job-code.ts';
import type { JobCode, RuntimeContext } from './runtime.ts';

/** What a host may lack: Shoal and the job. Each is packed once, and only if a host asks for it. */
export class HostSupply {
  private readonly cwd = process.cwd();
  private readonly include: readonly string[];
  private readonly shoal: AgentBoot['runtime'];
  private runtime: Promise<Buffer> | undefined;
  private nativePart: Promise<Buffer> | undefined;
  /** By platform, since a host gets only its own build of a native package. */
  private readonly bundles = new Map<string, Promise<BundledJob>>();

  constructor(
    private readonly code: JobCode,
    private readonly context: Pick<RuntimeContext, 'boot' | 'output'>,
  ) {
    const { execArgv = [], inheritedFlags = [] } = context.boot;
    const preloads = preloadedFiles(execArgv.filter((flag) => !inheritedFlags.includes(flag)));
    this.include = [...(code.include ?? []).map((path) => resolve(path)), ...preloads.filter(existsSync)];
    requireIncluded(code.include);
    const entries = runtimeEntries();
    this.shoal = { id: runtimeId(), folder: dirname(entries[0]), files: entries.map(hashOf) };
  }

  /** What a host must have at the same paths to run the job from its own disk. */
  describe(): Pick<AgentBoot, 'runtime' | 'cwd' | 'sources' | 'included'> {
    const modules = this.modules();
    const files = new Set([...modules.map((url) => fileURLToPath(url)), ...modules.flatMap(sourceFiles)]);
    const sources = [...files].filter(existsSync).map(hashOf);
    return { runtime: this.shoal, cwd: this.cwd, sources, included: this.include };
  }

  async answer(host: string, request: Exclude<AgentRequest, { what: 'boot' }>): Promise<unknown> {
    switch (request.what) {
      case 'runtime':
        this.runtime ??= packRuntime();
        return this.runtime;
      case 'native':
        this.nativePart ??= packNativePart();
        return this.nativePart;
      case 'bundleId': {
        const { id, native = [] } = await this.bundle(request.platform).catch((cause) => {
          const message = `${host} lacks this machine's ${request.missing}, so the job has to be sent: ${messageOf(cause)}`;
          throw new ShoalError(cause instanceof ShoalError ? cause.code : 'BAD_JOB', message, { cause });
        });
        const mismatch = platformMismatch(native, host, request.platform);
        if (mismatch) throw mismatch;
        return id;
      }
      case 'bundle':
        return (await this.bundle(request.platform)).bytes;
    }
  }

  private modules(): string[] {
    const { job, modules = taskModules() } = this.code;
    return [...new Set(job ? [job, ...modules] : modules)].filter((url) => url.startsWith('file:'));
  }

  private bundle(platform: Platform): Promise<BundledJob> {
    return getOrInsert(this.bundles, JSON.stringify(platform), async () => {
      const { bundleLoaded } = await import('@shoal/bundle/job');
      const { include, code, context } = this;
      const bundle = await bundleLoaded(this.modules(), {
        include,
        external: code.external,
        platforms: async () => [platform],
      });
      for (const warning of bundle.warnings) context.output('shoal', warning);
      return bundle;
    });
  }
}

function hashOf(path: string): FileHash {
  return [path, idOf(readFileSync(path))];
}
