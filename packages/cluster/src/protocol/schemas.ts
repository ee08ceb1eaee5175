/** The parameters of each call to a master. What comes from outside is checked here before anything else sees it. */

import { messageOf, normalizeLocation, ShoalError } from '@shoal/base';
import { isBundleId } from '@shoal/bundle';
import type { Exit } from '@shoal/host';
import type { JobStatus } from '@shoal/status';
import type { JobBoot } from '@shoal/task';
import * as z from 'zod';
import { LIMITS } from '../limits.ts';
import { TIERS } from '../metrics/history.ts';
import { LEAST_CPUS } from '../scheduling/resources.ts';
import { isDriverId } from './job-id.ts';
import type { JobSettings } from './views.ts';

const id = z.string().regex(/^\w[\w.-]{0,127}$/, 'must be up to 128 letters, digits and any of _.-');
/** It names the job's folders, and some disks ignore case. */
const jobId = id.lowercase('must be lower-case');
const name = z.string().regex(/^\P{Cc}{1,256}$/u, 'must be 1 to 256 characters, none of them a control character');
const text = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL');
const bundle = z.string().refine(isBundleId, 'must be a SHA-256 in lower-case hex');
const duration = z
  .number()
  .min(0)
  .max(2 ** 31 - 1);
const cpus = z
  .number()
  .min(LEAST_CPUS)
  .max(2 ** 20);
const memoryMb = z
  .int()
  .min(16)
  .max(2 ** 32);
const isolation = z.enum(['process', 'thread'], "must be 'process' or 'thread' on a cluster");
const location = name.transform((value, context) => {
  try {
    return normalizeLocation(value);
  } catch (error) {
    context.addIssue(messageOf(error));
    return z.NEVER;
  }
});
const evaluatorId = id.refine((value) => !isDriverId(value), 'must not start with "driver"');
const evaluatorIds = z.array(evaluatorId).max(LIMITS.evaluatorsPerJob);
const env = z.record(z.string().regex(/^(?!SHOAL_)[A-Za-z_]\w*$/), text);
const nodeFlags = z.array(text).readonly();
const platform = z.object({ os: name, cpu: name, libc: name, abi: name }).partial();
const native = z.array(
  z.object({ name: text, platforms: z.array(platform).readonly(), builds: z.array(text).readonly().optional() }),
);
const nothing = z.object({});
const oneJob = z.object({ job: name });

export const SETTINGS: z.ZodType<JobSettings> = z
  .strictObject({
    name,
    bundle,
    priority: z.int().min(-100).max(100).optional(),
    args: z.array(z.string()).optional(),
    env: env.optional(),
    nodeFlags: nodeFlags.optional(),
    native: native.readonly().optional(),
    inspectTask: name.optional(),
    cpuProf: text.max(4096).optional(),
    restarts: z.int().min(0).optional(),
    graceMs: duration.optional(),
    isolation: isolation.optional(),
    plaintext: z.boolean().optional(),
    evaluator: z.strictObject({ cpus, memoryMb }).partial().optional(),
    driver: z
      .strictObject({ cpus: cpus.or(z.literal(0)), memoryMb })
      .partial()
      .optional(),
  })
  .refine(
    ({ args, env, nodeFlags, native }) =>
      Buffer.byteLength(JSON.stringify([args, env, nodeFlags, native])) <= LIMITS.settingsBytes,
    {
      message: `its arguments and environment must stay within ${LIMITS.settingsBytes} bytes`,
    },
  );

/** In `boot`, a driver's host of '' stands for the master's host. */
export const SETUP = z.object({
  isolation,
  boot: z.looseObject({
    token: z.string(),
    driver: z.object({ host: z.string(), port: z.int(), secure: z.boolean() }),
    attempt: z.int().optional(),
    livenessTimeoutMs: duration.min(100),
    env: env.optional(),
    execArgv: nodeFlags.optional(),
    inheritedFlags: nodeFlags.optional(),
  }) as z.ZodType as z.ZodType<JobBoot>,
});

const exit = z.object({
  reason: z.string(),
  clean: z.boolean(),
  silent: z.boolean().optional(),
  ownFault: z.boolean().optional(),
  stderr: z.string().optional(),
  status: z.object({ state: z.string(), reason: z.string(), source: z.string() }).optional(),
}) as z.ZodType<Exit>;

const PARAMS = {
  master: nothing,
  workers: nothing,
  jobs: nothing,
  overview: nothing,
  metrics: z.object({ tier: z.enum(TIERS), prefix: z.string().optional() }),
  hasBundle: z.object({ id: bundle }),
  putBundle: z.object({ id: bundle, bytes: z.instanceof<new () => Uint8Array>(Uint8Array) }),
  /** The caller picks the id, which is what makes this safe to repeat. */
  submit: z.object({ id: jobId, settings: SETTINGS }),
  job: oneJob,
  snapshot: oneJob,
  wait: oneJob,
  kill: oneJob,
  restart: oneJob.extend({ id: jobId }),
  /** With `follow`, the answer waits until there is something to say. */
  logs: oneJob.extend({ cursor: name.optional(), follow: z.boolean().optional() }),

  register: z.object({
    id,
    host: name,
    location,
    capacity: z.object({ cpus, memoryMb }),
    platform: platform.optional(),
    /** The address at which other workers reach this one, or '' if it is on the master's host. */
    address: z.string().max(256),
    leaving: z.boolean(),
    /** All that it has been told to start, until their ends have been reported and answered. */
    processes: z.array(z.tuple([id, id]).readonly()),
    /** Those that it keeps a folder for. */
    jobs: z.array(id),
  }),
  /** A worker sends one at a time, so that a process's last lines always come before its end. */
  report: z.object({
    number: z.int(),
    /** Each is a job's id, a source and a text. */
    lines: z.array(z.tuple([z.string(), z.string(), z.string()])),
    exits: z.array(z.tuple([z.string(), z.string(), exit])),
  }),
  getBundle: z.object({ id: bundle }),
  leave: nothing,

  subscribe: SETUP.extend({
    id: jobId,
    settings: SETTINGS,
    /** How long the job outlives its driver's link. */
    failoverMs: duration,
    /** Once true, a master that does not know the job must refuse it. */
    subscribedBefore: z.boolean(),
    /** The evaluators that the driver takes to be running. */
    running: evaluatorIds.readonly(),
  }),
  launch: z.object({
    ids: evaluatorIds
      .min(1)
      .refine((ids) => new Set(ids).size === ids.length, 'must all differ')
      .readonly(),
    request: z.object({
      cpus: cpus.optional(),
      memoryMb: memoryMb.optional(),
      locations: z.array(location).max(1000).readonly().optional(),
      hosts: z.array(name).max(LIMITS.workers).readonly().optional(),
      offer: z.object({ id, refuseMs: duration.optional() }).optional(),
    }),
  }),
  stop: z.object({ evaluatorId }),
  acknowledge: z.object({ evaluatorId }),
  offers: z.discriminatedUnion('type', [
    z.object({ type: z.enum(['subscribe', 'unsubscribe']) }),
    z.object({ type: z.literal('decline'), id, refuseMs: duration.optional() }),
  ]),
  // The master passes it on unread, until it keeps the job's last.
  publish: z.object({ status: z.looseObject({}) as z.ZodType as z.ZodType<JobStatus> }),
  unsubscribe: nothing,
};

export type Method = keyof typeof PARAMS;
export type Params<M extends Method> = z.infer<(typeof PARAMS)[M]>;
export type EvaluatorSetup = z.infer<typeof SETUP>;

export function isMethod(method: unknown): method is Method {
  return typeof method === 'string' && Object.hasOwn(PARAMS, method);
}

export function checkParams<M extends Method>(method: M, params: unknown): Params<M> {
  return check<unknown>(PARAMS[method], params) as Params<M>;
}

export function check<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [{ path, message }] = error.issues;
  throw new ShoalError('INVALID_ARGUMENT', `${path.join('.') || 'the request'}: ${message}`);
}
