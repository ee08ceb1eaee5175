import { checkDuration, checkInteger, checkName, checkOptionNames, invalid, listNames } from '@shoal/base';
import { type GroupSpec, type Operators, signaturesOf } from '@shoal/task';
import type { GroupOptions } from './types.ts';

export const MAX_GROUP_SIZE = 2 ** 16;

/** A group as it was declared: plain data, with nothing left to check. */
export interface Declaration {
  readonly spec: GroupSpec;
  readonly size: number;
  readonly min: number;
  readonly root?: string;
  /** By operator number, where one has a root of its own. */
  readonly roots: readonly (string | undefined)[];
}

export function toDeclaration(
  id: number,
  name: string,
  options: GroupOptions<Operators>,
  retries?: number,
): Declaration {
  checkName("a group's name", name);
  checkOptionNames(options, ['size', 'operators', 'root', 'roots', 'elastic', 'timeoutMs'], `the options of ${name}`);
  const { size, root, roots = {}, elastic, timeoutMs } = options;
  const operators = signaturesOf(options.operators);
  checkInteger('size', size, 1, MAX_GROUP_SIZE);
  if (elastic !== undefined) {
    checkOptionNames(elastic, ['min'], 'the options of elastic');
    checkInteger('elastic.min', elastic.min, 1, size);
  }
  if (root !== undefined) checkName('root', root);
  checkDuration('timeoutMs', timeoutMs);
  const rootsByOperator = new Map(Object.entries(roots));
  const names = operators.map((operator) => operator.name);
  for (const [operator, taskId] of rootsByOperator) {
    if (!names.includes(operator)) throw invalid('each key of roots', `an operator (${listNames(names)})`, operator);
    if (taskId !== undefined) checkName(`roots.${operator}`, taskId);
  }
  const distinct = new Set([root, ...rootsByOperator.values()].filter((taskId) => taskId !== undefined));
  if (distinct.size > size) throw invalid('size', `at least the number of roots, ${distinct.size}`, size);
  return {
    spec: { id, name, operators, elastic: elastic !== undefined, timeoutMs, retries },
    size,
    min: elastic?.min ?? size,
    root,
    roots: names.map((operator) => rootsByOperator.get(operator)),
  };
}
