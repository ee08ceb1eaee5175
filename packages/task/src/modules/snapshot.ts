import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { getOrInsert } from '@shoal/base';
import { isOwnSource, isScript } from './file-kinds.ts';
import { type Imports, scanImports } from './import-scan.ts';
import { Resolver } from './resolver.ts';
import { changedCode, sourceDigest } from './source-digest.ts';

/**
 * The digests of a module and of all the user's files that it imports, by path, as JSON. It travels with each task.
 * Files that were loaded by a computed name are marked, since the module may not need them.
 */
export type Sources = string;

export interface ModuleGraph {
  readonly digests: ReadonlyMap<string, string>;
  readonly needsHooks: boolean;
}

interface SourceFile extends Imports {
  readonly digest: string;
}

/** A user's files as they were when first read. */
export class Snapshot {
  readonly resolver = new Resolver();
  /** By path, followed by the query of a module that was imported with one. */
  private readonly files = new Map<string, SourceFile>();
  private readonly graphs = new Map<string, ModuleGraph>();
  /** Files that no scan found: as this process loaded them, and as the driver did. */
  private readonly loaded = new Map<string, string>();
  private readonly pins = new Map<string, string>();
  /** Where the hooks' thread reports the files that it loads. */
  hooksPort: MessagePort | undefined;

  sourcesOf(moduleUrl: string): Sources {
    const receive = (): [string, string] | undefined => this.hooksPort && receiveMessageOnPort(this.hooksPort)?.message;
    for (let file = receive(); file; file = receive()) this.noteLoaded(...file);
    return JSON.stringify([...this.graphOf(moduleUrl).digests, ...[...this.loaded].map((file) => [...file, true])]);
  }

  noteLoaded(path: string, digest: string): void {
    this.loaded.set(path, digest);
  }

  /** The digests that files must have if they load while the module is imported. */
  pinsOf(moduleUrl: string): [string, string | undefined][] {
    return [...this.graphOf(moduleUrl).digests.keys(), ...this.pins.keys()].map((path) => [path, this.digestOf(path)]);
  }

  graphOf(moduleUrl: string): ModuleGraph {
    return getOrInsert(this.graphs, moduleUrl, () => this.walk(moduleUrl));
  }

  digestOf(path: string): string | undefined {
    return this.files.get(path)?.digest ?? this.pins.get(path);
  }

  /** Throws if the file is no longer what this snapshot has. One that is new to it is noted as loaded. */
  check(path: string, expected = this.digestOf(path)): void {
    if (expected === undefined && !isOwnSource(path)) return;
    const digest = existsSync(path) ? sourceDigest(path, readFileSync(path), this.resolver) : undefined;
    if (expected !== undefined && digest !== expected) throw changedCode(path);
    if (expected === undefined && digest) this.noteLoaded(path, digest);
  }

  /** Throws unless the module is made of the files that another process found. It may have gained generated ones. */
  checkSameAs(moduleUrl: string, sources: Sources): void {
    const { digests } = this.graphOf(moduleUrl);
    for (const [path, digest, isComputed] of JSON.parse(sources)) {
      if (isComputed && !digests.has(path)) this.pins.set(path, digest);
      else if (digests.get(path) !== digest) throw changedCode(path);
    }
  }

  private walk(moduleUrl: string): ModuleGraph {
    const digests = new Map<string, string>();
    let needsHooks = false;
    const isFile = moduleUrl.startsWith('file:') && existsSync(new URL(moduleUrl));
    const paths = new Set(isFile ? [realpathSync.native(fileURLToPath(moduleUrl))] : []);
    for (const path of paths) {
      const file = this.read(path, digests.size === 0 ? new URL(moduleUrl).search : '');
      digests.set(path, file.digest);
      needsHooks ||= file.needsHooks;
      for (const imported of file.files) paths.add(imported);
    }
    return { digests, needsHooks };
  }

  private read(path: string, query: string): SourceFile {
    return getOrInsert(this.files, path + query, () => {
      const source = readFileSync(path);
      const imports = scanImports(path, isScript(path) ? source.toString() : '', this.resolver);
      return { ...imports, digest: sourceDigest(path, source, this.resolver) };
    });
  }
}
