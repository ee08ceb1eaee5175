// The lines of a file, folder or glob that share the most words with a query, from shards behind an HTTP server.
//   shoal run examples/search.ts -- 'notes/*.txt' 8080
//   curl 'http://127.0.0.1:8080/?q=red+fox&k=5'
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { defineJob, defineMapReduce, type FileSplit, readLines, splitFile } from 'shoal';

interface Hit {
  line: string;
  score: number;
}

interface Shard {
  lines: string[];
  linesByWord: Map<string, number[]>;
}

const MOST_HITS = 100;

const search = defineMapReduce(import.meta.url, {
  load: (split: FileSplit) => index(readLines(split)),
  map: (shard, query: string) => best(match(shard, query)),
  reduce: (left, right) => best([...left, ...right]),
});

export default defineJob(async (driver) => {
  const [path, port = '8080'] = driver.args;
  if (!path) throw new Error('usage: shoal run search.ts -- FILES [PORT]');
  const data = await driver.load(search, await splitFile(path, { count: 4, format: 'lines' }), { count: 2 });
  const server = createServer(async ({ url = '' }, response) => {
    const parameters = new URLSearchParams(url.replace(/^[^?]*/, ''));
    const [query, k] = [parameters.get('q'), Number(parameters.get('k') ?? 10)];
    const reply = (status: number, body: unknown): void =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (query && Number.isInteger(k) && k >= 1 && k <= MOST_HITS) {
      await data.run(query, { timeoutMs: 30_000 }).then(
        (hits) => reply(200, hits.slice(0, k)),
        (error) => reply(503, { error: error.message }),
      );
    } else reply(400, { error: `expected ?q=WORDS, and k from 1 to ${MOST_HITS}` });
  });
  await once(server.listen(Number(port), '127.0.0.1'), 'listening');
  console.error(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  await once(server, 'close');
});

function wordsOf(text: string): Set<string> {
  return new Set(
    text
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu),
  );
}

async function index(lines: AsyncIterable<string>): Promise<Shard> {
  const shard: Shard = { lines: [], linesByWord: new Map() };
  for await (const line of lines) {
    const number = shard.lines.push(line) - 1;
    for (const word of wordsOf(line)) {
      const numbers = shard.linesByWord.get(word);
      if (numbers) numbers.push(number);
      else shard.linesByWord.set(word, [number]);
    }
  }
  return shard;
}

/** In the order of the file. */
function match({ lines, linesByWord }: Shard, query: string): Hit[] {
  const scores = new Map<number, number>();
  for (const word of wordsOf(query)) {
    for (const number of linesByWord.get(word) ?? []) scores.set(number, (scores.get(number) ?? 0) + 1);
  }
  return [...scores].sort(([a], [b]) => a - b).map(([number, score]) => ({ line: lines[number], score }));
}

/** The sort is stable, so of equal hits the earlier line wins. */
function best(hits: Hit[]): Hit[] {
  return hits.sort((a, b) => b.score - a.score).slice(0, MOST_HITS);
}
