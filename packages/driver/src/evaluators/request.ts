import { CALL_OPTIONS, checkInteger, invalid } from '@shoal/base';
import type { EvaluatorRequest } from '../types.ts';

const MAX_EVALUATORS_PER_REQUEST = 2 ** 16;
/** Node cannot start with much less. */
const MIN_MEMORY_MB = 16;

export const ALLOCATE_OPTIONS = ['count', 'memoryMb', 'cpus', 'locations', 'hosts', ...CALL_OPTIONS];

export function checkRequest(request: EvaluatorRequest): EvaluatorRequest {
  const { count, memoryMb, cpus, locations, hosts } = request ?? {};
  checkInteger('count', count, 1, MAX_EVALUATORS_PER_REQUEST);
  if (memoryMb !== undefined) checkInteger('memoryMb', memoryMb, MIN_MEMORY_MB);
  if (cpus !== undefined && !(Number.isFinite(cpus) && cpus > 0)) throw invalid('cpus', 'a positive number', cpus);
  for (const [name, list] of Object.entries({ locations, hosts })) {
    const isList = Array.isArray(list) && list.length > 0 && list.every((item) => typeof item === 'string');
    if (list !== undefined && !isList) throw invalid(name, 'a non-empty array of strings', list);
  }
  return { count, memoryMb, cpus, locations, hosts };
}
