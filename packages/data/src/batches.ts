/** Batches of queries and of answers, each written as a flat list of numbers and payloads. */
import { BORROW } from '@shoal/task';
import type { ErrorRecord } from '@shoal/wire';
import { joinPayloads, type PayloadList, splitPayloads } from './payload-list.ts';
import type { Answer, Batch, PartialResult, Query } from './protocol.ts';
import { type Packed, pack, unpack } from './values.ts';

/** In place of a count of partial results. The error follows, if there is one. */
const FAILED = -1;

export function writeBatch({ generation, queries, cancelled }: Batch): PayloadList {
  const items: Packed[] = [generation, queries.length];
  for (const { id, query, selection } of queries) {
    // Most queries have no selection, so one that has is marked by the sign of its id.
    if (selection) items.push(-id, query, pack(selection, 'the partitions', undefined, BORROW));
    else items.push(id, query);
  }
  for (const id of cancelled) items.push(id);
  return joinPayloads(items);
}

export function readBatch(list: PayloadList): Batch {
  const items = splitPayloads(list);
  const queries: Query[] = [];
  let at = 2;
  while (queries.length < (items[1] as number)) {
    const id = items[at++] as number;
    const query = items[at++];
    queries.push({ id: Math.abs(id), query, selection: id < 0 ? (unpack(items[at++]) as Uint32Array) : undefined });
  }
  return { generation: items[0] as number, queries, cancelled: items.slice(at) as number[] };
}

export function writeAnswers(answers: readonly Answer[]): PayloadList {
  const items: Packed[] = [];
  for (const { id, partials, error } of answers) {
    items.push(id, partials ? partials.length : FAILED);
    if (partials) for (const { start, end, value } of partials) items.push(start, end, value);
    else items.push(pack(error, 'an error'));
  }
  return joinPayloads(items);
}

export function readAnswers(list: PayloadList): Answer[] {
  const items = splitPayloads(list);
  const answers: Answer[] = [];
  for (let at = 0; at < items.length; ) {
    const id = items[at++] as number;
    const count = items[at++] as number;
    if (count === FAILED) {
      answers.push({ id, partials: undefined, error: unpack(items[at++]) as ErrorRecord | undefined });
      continue;
    }
    const partials: PartialResult[] = [];
    for (; partials.length < count; at += 3) {
      partials.push({ start: items[at] as number, end: items[at + 1] as number, value: items[at + 2] });
    }
    answers.push({ id, partials, error: undefined });
  }
  return answers;
}
