/** Calls that every group has. They are numbered after the declared operators, and have lanes of their own as those do. */
export const BUILT_IN_OPERATORS = [
  { name: 'checkpoint', kind: 'checkpoint' },
  { name: 'restore', kind: 'restore' },
  { name: 'split', kind: 'split' },
] as const;

export type BuiltInName = (typeof BUILT_IN_OPERATORS)[number]['name'];

interface Declared {
  readonly operators: readonly { readonly name: string; readonly kind: string }[];
}

/** Every operator that a frame can name, by number. */
export function allOperators({ operators }: Declared): Declared['operators'] {
  return [...operators, ...BUILT_IN_OPERATORS];
}

export function operatorAt({ operators }: Declared, number: number): Declared['operators'][number] {
  return operators[number] ?? BUILT_IN_OPERATORS[number - operators.length];
}

export function builtInNumber({ operators }: Declared, name: BuiltInName): number {
  return operators.length + BUILT_IN_OPERATORS.findIndex((operator) => operator.name === name);
}
