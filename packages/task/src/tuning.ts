import { checkInteger, checkOptionNames, invalid } from '@shoal/base';

/** Within a host, between the hosts of a site, and between sites. A site is the first name of a location. */
export type LinkKind = 'local' | 'network' | 'far';

/** What the cost model assumes of a kind of link. */
export interface LinkSpeed {
  /** One way, from a member's send to the other's receive. */
  readonly latencyMs: number;
  /** Per second and direction: of a member, of a host, or of a site. */
  readonly megabits: number;
}

export const DEFAULT_LINKS: Readonly<Record<LinkKind, LinkSpeed>> = {
  local: { latencyMs: 0.01, megabits: 40_000 },
  network: { latencyMs: 0.1, megabits: 1000 },
  far: { latencyMs: 10, megabits: 500 },
};

/** The sizes and times that steer the data plane. All evaluators of a job use the same. */
export interface Tuning {
  /** How far a sender may run ahead of a receiver, per group, operator and pair. */
  readonly windowBytes: number;
  /** An upper bound on every pipe's own segment size. A multiple of 8. */
  readonly segmentBytes: number;
  /** Replaces figures that the choice of algorithms and segment sizes rests on. */
  readonly links?: { readonly [Kind in LinkKind]?: Partial<LinkSpeed> };
  /** Overrules the cost model within a host: a value is pipelined from this many bytes per member, and never below. */
  readonly localPipelineBytes?: number;
  /** The same for groups that span hosts. */
  readonly networkPipelineBytes?: number;
  /** How long a send tries to finish before it resolves anyway and goes on in the background. */
  readonly sendGraceMs: number;
  /** How long a call may poll for a member of its host, with nothing moving, before it sleeps. 0 never polls. */
  readonly spinMs: number;
  /** With false, the members of a host talk over WebSockets too. */
  readonly sharedMemory: boolean;
}

export const DEFAULT_TUNING: Tuning = {
  windowBytes: 2 * 2 ** 20,
  segmentBytes: 256 * 1024,
  links: undefined,
  localPipelineBytes: undefined,
  networkPipelineBytes: undefined,
  sendGraceMs: 50,
  spinMs: 2,
  sharedMemory: true,
};

/** A member that polls runs no timers and hears of no failure, so a longer poll would make those late. */
const MAX_SPIN_MS = 100;

export function checkTuning({ sharedMemory, spinMs, segmentBytes, links = {}, ...wholeNumbers }: Tuning): void {
  checkLinks(links);
  if (typeof sharedMemory !== 'boolean') throw invalid('tuning.sharedMemory', 'true or false', sharedMemory);
  if (!(typeof spinMs === 'number' && spinMs >= 0 && spinMs <= MAX_SPIN_MS))
    throw invalid('tuning.spinMs', `a number of milliseconds from 0 to ${MAX_SPIN_MS}`, spinMs);
  if (
    !(
      typeof segmentBytes === 'number' &&
      segmentBytes % 8 === 0 &&
      segmentBytes >= 8 &&
      segmentBytes <= DEFAULT_TUNING.segmentBytes
    )
  )
    throw invalid('tuning.segmentBytes', `a multiple of 8 from 8 to ${DEFAULT_TUNING.segmentBytes}`, segmentBytes);
  for (const [name, value] of Object.entries(wholeNumbers)) {
    const isLeftOut = value === undefined && DEFAULT_TUNING[name as keyof Tuning] === undefined;
    if (!isLeftOut) checkInteger(`tuning.${name}`, value, 0);
  }
}

function checkLinks(links: NonNullable<Tuning['links']>): void {
  checkOptionNames(links, Object.keys(DEFAULT_LINKS), 'tuning.links');
  for (const [kind, speed = {}] of Object.entries(links)) {
    checkOptionNames(speed, Object.keys(DEFAULT_LINKS.far), `tuning.links.${kind}`);
    for (const [name, value = 1] of Object.entries(speed)) {
      if (!(Number.isFinite(value) && value > 0))
        throw invalid(`tuning.links.${kind}.${name}`, 'a finite number above 0', value);
    }
  }
}
