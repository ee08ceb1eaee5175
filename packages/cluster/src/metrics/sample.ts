export type Labels = Readonly<Record<string, string>>;

/** One measurement. A name and its labels make a series. */
export interface Sample {
  /** As Prometheus spells them, such as shoal_worker_cpus. Users' text belongs in label values. */
  readonly name: string;
  readonly value: number;
  readonly labels?: Labels;
  /** A counter's value is its running total. Default: gauge. */
  readonly kind?: 'gauge' | 'counter';
  readonly help?: string;
}
