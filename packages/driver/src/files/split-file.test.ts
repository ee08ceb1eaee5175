import { appendFileSync, mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { readCsv, readJsonLines, readLines, splitFile } from './index.ts';

const folder = mkdtempSync(join(tmpdir(), 'shoal-files-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, content) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  utimesSync(path, 1e9, 1e9);
  return path;
}

async function collect(records) {
  const all = [];
  for await (const record of records) all.push(record);
  return all;
}

async function readAll(read, path, options = {}, readOptions = {}) {
  const splits = await splitFile(path, { count: 3, ...options });
  const parts = [];
  for (const { spec } of splits) parts.push(await collect(read(JSON.parse(JSON.stringify(spec)), readOptions)));
  return parts.flat();
}

const failure = (text, code = 'BAD_DATA') => ({ code, message: expect.stringContaining(text) });

describe('any number of splits holds the records that were written', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom('a', 'é', '😀', ' ', ...units), maxLength: 5 });
  const style = fc.record({
    count: fc.integer({ min: 1, max: 40 }),
    bom: fc.constantFrom('', '\uFEFF'),
    breaks: fc.array(fc.constantFrom('\n', '\r\n', '\r', '\n\n'), { minLength: 1 }),
    ended: fc.boolean(),
  });
  const write = (name, lines, { bom, breaks, ended }) => {
    const end = (i) => (ended || i < lines.length - 1 ? breaks[i % breaks.length] : '');
    return save(name, bom + lines.map((line, i) => line + end(i)).join(''));
  };
  const check = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 6, numRuns: 120 });

  test('lines', () =>
    check(fc.array(text('"', '\uFEFF').map((line) => `${line}x`)), style, async (rest, how) => {
      const lines = ['first', ...rest];
      expect(await readAll(readLines, write('p.txt', lines, how), { count: how.count })).toEqual(lines);
    }));

  test('JSON Lines', () =>
    check(fc.array(fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.stringify(value))), style, async (lines, how) => {
      const values = await readAll(readJsonLines, write('p.jsonl', lines, how), { count: how.count });
      expect(values).toEqual(lines.map((line) => JSON.parse(line)));
    }));

  test('CSV', () => {
    const value = text('"', '\n', ',', ';');
    const rows = fc.array(fc.record({ a: value, 'b\nc': value }), { maxLength: 15 });
    return check(rows, fc.constantFrom(',', ';', '\t'), style, async (records, delimiter, how) => {
      const field = (value) => (/^"|^ *$|[\n,;]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
      const lines = [['a', 'b\nc'], ...records.map(Object.values)].map((row) => row.map(field).join(delimiter));
      expect(await readAll(readCsv, write('p.csv', lines, how), { count: how.count })).toEqual(records);
    });
  });

  test.each([1, 7])('CSV whose fields outgrow a chunk, in %i', async (count) => {
    const note = (i) => 'é"\n'.repeat(i % 1000 === 0 ? 40_000 : i % 5);
    const records = Array.from({ length: 3000 }, (_, i) => ({ id: `${i}`, note: note(i) }));
    const rows = records.map(({ id, note }) => `${id},"${note.replaceAll('"', '""')}"\n`);
    const path = save('long.csv', `id,note\n${rows.join('')}`.replaceAll('\n', '\r\n'));
    expect(await readAll(readCsv, path, { count })).toEqual(records);
  });
});

describe('CSV as people save it', () => {
  const clean = 'a,b\n1,é\n2,y\n';
  test.each([
    ['semicolons', 'a;b\n1;é\n2;y\n'],
    ['a separator hint', 'sep=;\na;b\n1;é\n2;y\n'],
    ['empty rows', '\na,b\n,\n1,é\n  \n2,y\n,\n'],
    ['trailing delimiters', 'a,b,\n1,é,\n2,y,\n'],
    ['spaces after commas', 'a, b\n1, "é"\n2, y\n'],
    ['spaces after some commas', 'a, b\n1,"é"\n2, y\n'],
    ['gzip', gzipSync(clean)],
    ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le'), { encoding: 'utf-16le' }],
    ['Windows-1252', Buffer.from(clean, 'latin1'), { encoding: 'windows-1252' }],
    ['a title', `"Report\n${clean}`, { skipLines: 1 }],
    ['no header', '1,é\n2,y', { header: ['a', 'b'] }],
  ])('%s', async (_, content, options) => {
    expect(await readAll(readCsv, save('saved.csv', content), options)).toEqual([
      { a: '1', b: 'é' },
      { a: '2', b: 'y' },
    ]);
  });

  test.each([
    ['a,b\n"1\n1",2\n3,4\n5,6\n7\n', 'line 6: expected 2 fields, got 1'],
    ['a,b\r\n1,2\r\n3,4,5\r\n', 'line 3: expected 2 fields, got 3'],
    ['a,b\n1,2\n3,"4\n5,6\n', 'line 3: a quote opens'],
    ['a,b\n1,2\n"3"x,"4"\n', 'line 3: text follows a closing quote'],
    ['a,a\n1,2\n', 'line 1: two columns are named "a"'],
    ['a;b,c\n1;2,3\n', 'line 1: the delimiter could be'],
    ['Report\na;b\n1;2\n', 'line 1: the header has one column'],
    ['5.1,setosa\n4.9,setosa\n', 'line 1: the first row looks like data'],
    ['a,b\n1,2\na,b\n', 'line 3: the header appears again'],
    [Buffer.from(clean, 'latin1'), 'line 2: not utf-8 text'],
    [Buffer.from('a,b\n', 'utf16le'), 'line 1: not utf-8 text'],
  ])('fault %#', async (content, text) => {
    await expect(readAll(readCsv, save('bad.csv', content))).rejects.toMatchObject(failure(`bad.csv, ${text}`));
  });

  test('a column named __proto__ is a column', async () => {
    const [record] = await readAll(readCsv, save('proto.csv', '__proto__\nx\n'));
    expect(Object.entries(record)).toEqual([['__proto__', 'x']]);
  });
});

test('blank lines and rows can be kept', async () => {
  const path = save('blank.csv', 'a\n\nx\n');
  expect(await readAll(readLines, path, {}, { keepBlank: true })).toEqual(['a', '', 'x']);
  expect(await readAll(readCsv, path, {}, { keepBlank: true })).toEqual([{ a: '' }, { a: 'x' }]);
});

test('JSON Lines names a bad line, and rounds no integer in silence', async () => {
  await expect(readAll(readJsonLines, save('bad.jsonl', '1\n\n2\n{\n'))).rejects.toMatchObject(failure('line 4'));
  const path = save('ids.jsonl', '1\n{"id":9007199254740993}\n');
  await expect(readAll(readJsonLines, path)).rejects.toMatchObject(failure('line 2: the integer'));
  expect(await readAll(readJsonLines, path, {}, { bigIntegers: 'string' })).toEqual([1, { id: '9007199254740993' }]);
});

test('folders and globs are read in order, without hidden files', async () => {
  const files = { 'b.txt': 'b', 'a.txt': 'a', 'sub/c.log': 'c', '.hidden': 'h', _SUCCESS: '' };
  for (const [name, content] of Object.entries(files)) save(`set/${name}`, content);
  expect(await readAll(readLines, join(folder, 'set'))).toEqual(['a', 'b', 'c']);
  expect(await readAll(readLines, join(folder, 'set/*.txt'))).toEqual(['a', 'b']);
  await expect(readAll(readLines, join(folder, '*.none'))).rejects.toMatchObject(
    failure('No file', 'INVALID_ARGUMENT'),
  );
});

test('partitions have absolute paths, sizes and the location', async () => {
  const path = save('even [1].txt', 'abc\n'.repeat(8));
  const splits = await splitFile(relative('.', path), { count: 4, location: '/dc1' });
  expect(splits).toMatchObject(Array(4).fill({ spec: { path }, size: 8, location: '/dc1' }));
});

test('a gzip file is one split, and a truncated one is an error', async () => {
  const packed = gzipSync('line\n'.repeat(1000));
  expect(await splitFile(save('a.gz', packed), { count: 5 })).toHaveLength(1);
  await expect(readAll(readLines, save('cut.gz', packed.subarray(0, -6)))).rejects.toMatchObject(failure('cut.gz'));
});

test('a file that changes before or during a read is an error', async () => {
  const path = save('live.txt', 'a\nb\n');
  const [{ spec }] = await splitFile(path, { count: 1 });
  const growing = async () => {
    for await (const _ of readLines(spec)) appendFileSync(path, 'c\n');
  };
  await expect(growing()).rejects.toMatchObject(failure('changed after it was split'));
  writeFileSync(path, 'x\ny\n');
  await expect(collect(readLines(spec))).rejects.toMatchObject(failure('changed after it was split'));
});

test.each([{ count: 0 }, { format: 'xml' }, { delimiter: '"' }, { encoding: 'x' }, { header: ['a', 'a'] }])(
  '%j is refused',
  async (options) => {
    await expect(readAll(readLines, folder, options)).rejects.toMatchObject(failure('Expected', 'INVALID_ARGUMENT'));
  },
);

describe('past a limit, the error names the line', () => {
  const repeated = (text, mebibytes) => Array(mebibytes).fill(gzipSync(Buffer.alloc(2 ** 20, text)));
  const savePacked = (name, start, rest) => save(name, Buffer.concat([gzipSync(start), ...rest]));

  test('a line that never ends', async () => {
    const path = savePacked('long.txt.gz', 'a\nb\n', repeated('x', 129));
    await expect(readAll(readLines, path)).rejects.toMatchObject(failure('line 3: a line may have', 'LIMIT_EXCEEDED'));
  });

  test('a quote left open in the header', async () => {
    const path = savePacked('header.csv.gz', '\n"a,b\n', repeated(`${'x'.repeat(1023)}\n`, 40));
    await expect(readAll(readCsv, path)).rejects.toMatchObject(failure('line 2: no row ends', 'LIMIT_EXCEEDED'));
  });

  test('a quote left open in a row', async () => {
    const path = savePacked('row.csv.gz', 'a,b\n1,2\n3,"4\n', repeated(`${'x'.repeat(1023)}\n`, 130));
    await expect(readAll(readCsv, path)).rejects.toMatchObject(failure('line 3: a row may have', 'LIMIT_EXCEEDED'));
  });
});
