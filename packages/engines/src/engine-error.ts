import { ShoalError } from '@shoal/base';

export function engineError(message: string): ShoalError {
  return new ShoalError('ENGINE_FAILED', message);
}
