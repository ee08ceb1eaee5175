import type { DeclaredGroup } from '../types.ts';
import type { Registry } from './registry.ts';

export class GroupHandle implements DeclaredGroup {
  constructor(
    readonly registry: Registry,
    readonly id: number,
    readonly name: string,
  ) {}

  remove(): void {
    this.registry.remove(this.id);
  }
}
