/** Queries and answers on their way, each as a flat list of packed values. */

import { ShoalError } from '@shoal/base';
import type { ErrorRecord } from '@shoal/wire';
import { type Packed, pack, unpack } from './packing.ts';
import { joinParcel, type Parcel, splitParcel } from './parcel.ts';

/** A batch of queries or answers ends at this size, which keeps it far below the limits of one message. */
export const BATCH_BYTES = 2 ** 20;
/** The rest of a message's 1 GiB is for the batch that the value closes. */
const MAX_VALUE_BYTES = 1000 * 2 ** 20;

export interface Query {
  readonly id: number;
  readonly query: Packed;
}

export interface Batch {
  /** The data that these queries see. No later batch names an older one. */
  readonly generation: number;
  readonly queries: readonly Query[];
  readonly cancelled: readonly number[];
}

/** The reduced result of the partitions from `start` up to `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly value: Packed;
}

/** Each member sends its parent exactly one for every query. A failed or cancelled call has no spans. */
export interface Answer {
  readonly id: number;
  readonly spans: Span[] | undefined;
  readonly error: ErrorRecord | undefined;
}

/** In place of a count of spans. The error follows, if there is one. */
const NO_SPANS = -1;

/** For what travels between the driver and rank 0. */
export function requireFit(what: string, bytes: number): void {
  if (bytes <= MAX_VALUE_BYTES) return;
  throw new ShoalError('LIMIT_EXCEEDED', `${what} has ${bytes} bytes, which is over the limit of 1,000 MiB`);
}

export function writeBatch({ generation, queries, cancelled }: Batch): Parcel {
  const items: Packed[] = [generation, queries.length];
  for (const { id, query } of queries) items.push(id, query);
  for (const id of cancelled) items.push(id);
  return joinParcel(items);
}

export function readBatch(parcel: Parcel): Batch {
  const items = splitParcel(parcel);
  const end = 2 + 2 * (items[1] as number);
  const queries: Query[] = [];
  for (let at = 2; at < end; at += 2) queries.push({ id: items[at] as number, query: items[at + 1] });
  return { generation: items[0] as number, queries, cancelled: items.slice(end) as number[] };
}

export function writeAnswers(answers: readonly Answer[]): Parcel {
  const items: Packed[] = [];
  for (const { id, spans, error } of answers) {
    items.push(id, spans ? spans.length : NO_SPANS);
    if (spans) for (const { start, end, value } of spans) items.push(start, end, value);
    else items.push(pack(error, 'an error'));
  }
  return joinParcel(items);
}

export function readAnswers(parcel: Parcel): Answer[] {
  const items = splitParcel(parcel);
  const answers: Answer[] = [];
  for (let at = 0; at < items.length; ) {
    const id = items[at++] as number;
    const count = items[at++] as number;
    if (count === NO_SPANS) {
      answers.push({ id, spans: undefined, error: unpack(items[at++]) as ErrorRecord | undefined });
      continue;
    }
    const spans: Span[] = [];
    for (; spans.length < count; at += 3) {
      spans.push({ start: items[at] as number, end: items[at + 1] as number, value: items[at + 2] });
    }
    answers.push({ id, spans, error: undefined });
  }
  return answers;
}
