import type { Census } from './census.ts';

/**
 * `early` and `late` samples are full censuses, and show what is retained. No collection is forced between them, so the
 * `free` samples also show garbage that the engine never gets round to.
 */
export type Phase = 'warm-up' | 'early' | 'free' | 'late';

export interface Sample {
  readonly phase: Phase;
  /** By the name of the driver or a long-lived evaluator. */
  readonly censuses: Record<string, Census>;
}

export interface Growth {
  readonly subject: string;
  readonly measure: keyof Census;
  readonly from: number;
  readonly to: number;
  readonly leaks: boolean;
}

const MIB = 2 ** 20;

/** What compiled code, pools and the allocator may add. It does not scale, so a longer run finds a slower leak. */
export const ALLOWANCES: Record<keyof Census, number> = {
  resident: 192 * MIB,
  heap: 4 * MIB,
  buffers: 16 * MIB,
  descriptors: 3,
  threads: 3,
  listeners: 3,
};

/** Compares the highest early value with the lowest late one, so that neither a spike nor a sawtooth is growth. */
export function judge(samples: readonly Sample[]): Growth[] {
  const [early, free, late] = ['early', 'free', 'late'].map((name) => samples.filter(({ phase }) => phase === name));
  if (Math.min(early.length, free.length / 2, late.length) < 2) throw new Error('too few samples to judge');
  const third = Math.ceil(free.length / 3);

  return Object.keys(early[0].censuses).flatMap((subject) =>
    (Object.keys(ALLOWANCES) as (keyof Census)[]).map((measure) => {
      const values = (window: Sample[]): number[] =>
        window.map(({ censuses }) => censuses[subject]?.[measure] ?? missing(subject, measure));
      const [before, after] = measure === 'resident' ? [free.slice(0, third), free.slice(-third)] : [early, late];
      const from = values(before).reduce((a, b) => Math.max(a, b));
      const to = values(after).reduce((a, b) => Math.min(a, b));
      return { subject, measure, from, to, leaks: to - from > ALLOWANCES[measure] };
    }),
  );
}

function missing(subject: string, measure: string): never {
  throw new Error(`a sample lacks the ${measure} of ${subject}`);
}

export function describeGrowth({ subject, measure, from, to }: Growth): string {
  const inBytes = ALLOWANCES[measure] >= MIB;
  const show = (value: number): string => (inBytes ? `${(value / MIB).toFixed(1)} MiB` : `${value}`);
  return `${measure} of ${subject}: ${show(from)} to ${show(to)}, with ${show(ALLOWANCES[measure])} of growth allowed`;
}
