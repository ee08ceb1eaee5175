/** Packages that cannot be compiled into one file, and so travel as they are installed, with all that they depend on. */
import { dirname, join } from 'node:path';
import type { Resolver } from '@shoal/task';
import { checkBundleLimit } from './archive.ts';
import type { FileCollector } from './file-collector.ts';
import { buildsOf, dependenciesOf, filesOf, nameOf, packageOf, platformsOf, prebuiltOf } from './installed-package.ts';
import { fits, type NativeCode, type Platform } from './platform.ts';

/** A package is known by its real folder. */
export class PackageTree {
  /** Those that compiled code imports, and whether it cannot do without them. */
  private readonly roots = new Map<string, boolean>();
  private readonly platforms = new Map<string, Platform[] | undefined>();
  /** Prebuilt binaries that no host needs. */
  private readonly dropped = new Set<string>();
  /** The package at each place in the archive. */
  private places = new Map<string, string>();

  /** The packages named in `excluded` are left to the host. */
  constructor(
    private readonly resolver: Resolver,
    private readonly excluded: readonly string[] = [],
  ) {}

  get size(): number {
    return this.roots.size;
  }

  add(folder: string, required = true): void {
    this.roots.set(folder, required || this.roots.get(folder) === true);
  }

  /** Whether the package travels as installed. One with native code does from now on. */
  takes(folder: string, importer: string): boolean {
    if (!this.platformsOf(folder)) return this.roots.has(folder) || this.placeOf(folder) !== undefined;
    const owner = packageOf(importer);
    const listed = owner ? dependenciesOf(owner.folder, this.resolver) : [];
    this.add(folder, !listed.some((dependency) => dependency.folder === folder && dependency.optional));
    return true;
  }

  /** As of the last `layOut`. */
  placeOf(folder: string): string | undefined {
    for (const [place, found] of this.places) if (found === folder) return place;
    return undefined;
  }

  /**
   * An archive has no links, so whatever installed the packages, they are hoisted as npm does: each goes to the top,
   * unless another version would be found first. Libraries that look for their siblings expect that layout.
   */
  layOut(): void {
    const places = new Map<string, string>();
    for (const [index, folder] of [...this.roots.keys()].sort().entries()) {
      const top = join('node_modules', nameOf(folder));
      places.set(places.has(top) ? join('versions', String(index), top) : top, folder);
    }
    const lookUp = (name: string, from: string): string | undefined =>
      places.get(join(from, 'node_modules', name)) ?? (from === '.' ? undefined : lookUp(name, dirname(from)));
    // Breadth first, so that nothing is placed where it hides what a package has already found.
    for (const [place, parent] of places) {
      for (const { name, folder } of this.dependenciesOf(parent)) {
        const found = lookUp(name, place);
        if (found !== folder) places.set(join(found ? place : '.', 'node_modules', name), folder);
      }
      checkBundleLimit('files', places.size);
    }
    this.places = places;
  }

  /** Leaves out the prebuilt binaries that fit none of the hosts, unless a package would have none left. */
  narrow(hosts: readonly Platform[]): void {
    for (const parent of this.places.values()) {
      const prebuilt = prebuiltOf(parent, this.resolver);
      const unfit = prebuilt.filter(
        ({ platforms }) => !platforms.some((built) => hosts.some((own) => fits(built, own))),
      );
      if (unfit.length < prebuilt.length) for (const { folder } of unfit) this.dropped.add(folder);
    }
    this.platforms.clear();
  }

  collect(collector: FileCollector, isWanted: (path: string) => boolean = () => true): void {
    for (const [place, folder] of this.places) {
      if (this.dropped.has(folder)) continue;
      for (const path of filesOf(folder)) if (isWanted(path)) collector.add(path, place + path.slice(folder.length));
    }
  }

  /** What a host must be able to run. An optional package is left to fail where it does not fit. */
  nativeCode(): NativeCode[] {
    const required = new Set([...this.roots.keys()].filter((folder) => this.roots.get(folder)).sort());
    for (const parent of required) {
      for (const { folder, optional } of this.dependenciesOf(parent)) if (!optional) required.add(folder);
    }
    return [...required]
      .map((folder) => ({ name: nameOf(folder), platforms: this.platformsOf(folder) ?? [], builds: buildsOf(folder) }))
      .filter(({ platforms }) => platforms.length > 0);
  }

  private dependenciesOf(folder: string): ReturnType<typeof dependenciesOf> {
    return dependenciesOf(folder, this.resolver).filter(({ name }) => !this.excluded.includes(name));
  }

  private platformsOf(folder: string): Platform[] | undefined {
    if (!this.platforms.has(folder)) {
      const prebuilt = prebuiltOf(folder, this.resolver).filter((build) => !this.dropped.has(build.folder));
      this.platforms.set(folder, platformsOf(folder, prebuilt));
    }
    return this.platforms.get(folder);
  }
}
