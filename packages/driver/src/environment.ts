import { ShoalError } from '@shoal/base';

/** Linux starts no process with a variable of 128 KiB. */
const MAX_VARIABLE_BYTES = 128_000;
const MAX_TOTAL_BYTES = 256_000;

export type Environment = Readonly<Record<string, string>>;

/** No error shows a value, or a name that may be one, since it may be a secret. */
export function checkEnvironment(env: Environment): Environment {
  const refuse = (problem: string): never => {
    throw new ShoalError('INVALID_ARGUMENT', problem);
  };
  if (typeof env !== 'object' || env === null || Symbol.iterator in env) refuse('env must be an object of strings');
  let totalBytes = 0;
  for (const [index, [name, value]] of Object.entries(env).entries()) {
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      refuse(`env: a name must be letters, digits and _, and not start with a digit, unlike name ${index + 1}`);
    }
    if (name.startsWith('SHOAL_')) refuse(`env.${name}: names that start with SHOAL_ are Shoal's own`);
    if (typeof value !== 'string') refuse(`env.${name} must be a string, got a value of type ${typeof value}`);
    if (value.includes('\0')) refuse(`env.${name} must not hold a NUL`);
    const bytes = Buffer.byteLength(`${name}=${value}`);
    if (bytes > MAX_VARIABLE_BYTES) refuse(`env.${name} must stay within ${MAX_VARIABLE_BYTES} bytes`);
    totalBytes += bytes;
  }
  if (totalBytes > MAX_TOTAL_BYTES) refuse(`env must stay within ${MAX_TOTAL_BYTES} bytes`);
  return env;
}

/** Sets the variables in this process, and returns a function that puts the earlier values back. */
export function applyEnvironment(env: Environment = {}): () => void {
  const earlier = Object.keys(env).map((name) => [name, process.env[name]] as const);
  Object.assign(process.env, env);
  return () => {
    for (const [name, value] of earlier) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  };
}
