import { invalid } from '@shoal/base';
import { BUILT_IN_OPERATORS } from '../groups/built-in-operators.ts';
import type { Topology } from '../topology/layout.ts';
import type { Operator, OperatorKind, Operators } from './types.ts';

/** What the driver and the tasks must agree on about an operator. Functions never cross the wire. */
export interface OperatorSignature {
  readonly name: string;
  readonly kind: OperatorKind;
  /** Such as `reduce('sum', chain)`. */
  readonly description: string;
  readonly topology: Topology;
  /** Its reducer is a function, which sees the values in rank order. */
  readonly ordered: boolean;
}

export const MAX_OPERATORS = 2 ** 16 - BUILT_IN_OPERATORS.length;

export function hasRoot({ kind }: { readonly kind: string }): boolean {
  return ['broadcast', 'sharedBroadcast', 'reduce', 'scatter', 'gather'].includes(kind);
}

/** Sorted by name: an operator's position is its number in frames. */
export function signaturesOf(operators: Operators): OperatorSignature[] {
  if (typeof operators !== 'object' || operators === null || Object.keys(operators).length > MAX_OPERATORS) {
    throw invalid('operators', `an object of up to ${MAX_OPERATORS} operators by name`, operators);
  }
  return Object.keys(operators)
    .sort()
    .map((name) => {
      const operator = operators[name];
      if (typeof operator?.kind !== 'string')
        throw invalid(`operators.${name}`, 'an operator such as broadcast()', operator);
      const { kind, topology, reducer } = operator;
      return { name, kind, description: describe(operator), topology, ordered: typeof reducer === 'function' };
    });
}

/** The first way in which a task's operators differ from a group's, if any. */
export function differenceBetween(
  declared: readonly OperatorSignature[],
  given: readonly OperatorSignature[],
): string | undefined {
  const givenByName = new Map(given.map(({ name, description }) => [name, description]));
  for (const { name, description } of declared) {
    const other = givenByName.get(name);
    if (other !== description) return `"${name}" is declared as ${description}, but is ${other ?? 'missing'} here`;
    givenByName.delete(name);
  }
  const [extra] = givenByName.keys();
  return extra === undefined ? undefined : `"${extra}" is not declared`;
}

function describe({ kind, reducer, topology, codec }: Operator): string {
  const details = [
    reducer && (typeof reducer === 'function' ? 'function' : `'${reducer}'`),
    typeof topology === 'object' ? `fanOut ${topology.fanOut}` : topology !== 'auto' && topology,
    codec && `codec ${JSON.stringify(codec.id)}`,
  ];
  return `${kind}(${details.filter(Boolean).join(', ')})`;
}
