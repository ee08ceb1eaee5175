import { appendFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { readCsv } from './read-csv.ts';
import { readJsonLines } from './read-json-lines.ts';
import { readLines } from './read-lines.ts';
import { splitFile } from './split-file.ts';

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
      const path = write('p.jsonl', lines, how);
      const values = await readAll(readJsonLines, path, { count: how.count }, { bigIntegers: 'round' });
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

  test('CSV in any dialect', () => {
    const dialect = fc.record({
      delimiter: fc.constantFrom(',', ';', '\t', '|'),
      quote: fc.constantFrom('"', "'", false),
      escape: fc.constantFrom(undefined, '\\'),
      comment: fc.constantFrom(undefined, '#', '//'),
      skipSpaces: fc.boolean(),
    });
    const value = text('"', "'", '\\', '\n', ',', ';', '\t', '|', '#', '//');
    const row = fc.record({
      values: fc.tuple(value, value, value),
      quoted: fc.boolean(),
      spaces: fc.tuple(fc.nat(2), fc.nat(2)),
      remark: fc.option(fc.constantFrom('', ' a,"b', " a;'b", '\t"', '|"\\')),
    });
    const property = fc.asyncProperty(fc.array(row), dialect, style, async (rows, options, how) => {
      const { delimiter, quote, comment, skipSpaces } = options;
      const escaping = quote ? options.escape : undefined;
      const isBare = (value) => !/^[ \t#/]|^$|\n/.test(value) && !value.includes(delimiter) && value[0] !== quote;
      const enclose = (value) =>
        quote +
        (escaping ? value.replaceAll('\\', '\\\\') : value).replaceAll(quote, (escaping ?? quote) + quote) +
        quote;
      const records = [];
      const lines = [...(comment ? [`${comment} "top`] : []), ['a', 'b', 'c'].join(delimiter)];
      for (const { values, quoted, spaces, remark } of rows) {
        const [a, b, c] = values.map((value) => (quote || isBare(value) ? value : '"x'));
        records.push({ a, b, c });
        const fields = [a, b, c].map((value) => (quote && (quoted || !isBare(value)) ? enclose(value) : value));
        lines.push(
          fields.reduce((line, field, i) => line + delimiter + ' '.repeat(skipSpaces ? spaces[i - 1] : 0) + field),
        );
        if (comment && remark !== null) lines.push(comment + remark);
      }
      const path = write('dialect.csv', lines, how);
      expect(await readAll(readCsv, path, { ...options, escape: escaping, count: how.count })).toEqual(records);
    });
    return fc.assert(property, { seed: 6, numRuns: 200 });
  });

  test('gzip members with any padding', () => {
    const padding = fc.oneof(fc.nat(3), fc.integer({ min: 4050, max: 4100 }), fc.constant(100_000));
    const members = fc.array(fc.tuple(fc.constantFrom(0, 1, 3000), padding), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(members, async (sizes) => {
      const parts = sizes.map(([lines], member) => Array.from({ length: lines }, (_, i) => `${member} ${i * 7919}\n`));
      const bytes = parts.flatMap((lines, i) => [gzipSync(lines.join('')), Buffer.alloc(sizes[i][1])]);
      const lines = await readAll(readLines, save('padded.gz', Buffer.concat(bytes)));
      expect(lines.map((line) => `${line}\n`).join('')).toBe(parts.flat().join(''));
    });
    const endsWithFirstRead = [
      [1, 4096 - gzipSync('0 0\n').length],
      [1, 0],
    ];
    return fc.assert(property, { seed: 6, numRuns: 30, examples: [[endsWithFirstRead]] });
  });

  test.each([1, 7])('CSV whose escaped fields outgrow a chunk, in %i', async (count) => {
    const records = Array.from({ length: 900 }, (_, i) => ({
      id: `${i}`,
      note: 'é",\n\\'.repeat(i % 300 ? i % 5 : 30_000),
    }));
    const rows = records.map(({ id, note }) => `${id},  "${note.replace(/["\\]/g, '\\$&')}"\n# a,"\n`);
    const path = save('escaped.csv', `id, note\n${rows.join('')}`);
    expect(await readAll(readCsv, path, { count, escape: '\\', comment: '#' })).toEqual(records);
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

test.each([
  { count: 0 },
  { format: 'xml' },
  { delimiter: '"' },
  { encoding: 'x' },
  { header: ['a', 'a'] },
  { quote: '' },
  { escape: '\\', quote: false },
  { comment: '' },
  { skipSpaces: 1 },
])('%j is refused', async (options) => {
  await expect(readAll(readLines, folder, options)).rejects.toMatchObject(failure(' must be ', 'INVALID_ARGUMENT'));
});

describe('a file that could be misread', () => {
  const utf16be = (text) => Buffer.from(text, 'utf16le').swap16();
  const table = (...rows) => rows.map(([a, b]) => ({ a, b }));

  test.each([
    [
      'a quote straight after a spaced comma',
      'a, b, c\n1, 2, x\n3, 4,"y, z"\n',
      [
        { a: '1', b: '2', c: 'x' },
        { a: '3', b: '4', c: 'y, z' },
      ],
    ],
    ['aligned columns', 'a;   b\n1;   "x; y"\n22;  z\n3;" w"\n', table(['1', 'x; y'], ['22', 'z'], ['3', ' w'])],
    ['spaces in part of the header', 'a, b,c\n1, 2, "x,y"\n', [{ a: '1', b: '2', c: 'x,y' }]],
    ['a space inside a quoted name', 'a," b"\n1, x\n', table(['1', ' x'])],
    ['an address on two lines', 'a,b\n1,"Flat 2\n12, High St"\n', table(['1', 'Flat 2\n12, High St'])],
    ['two lines between tabs', 'a\tb\n1\t"x\ny"\n', table(['1', 'x\ny'])],
    ['a column named #', '#,b\n1,x\n', [{ '#': '1', b: 'x' }]],
    ['a column of counts', '# of trees,b\n1,x\n', [{ '# of trees': '1', b: 'x' }]],
    ['sizes as names', 'a,8,16,32\nx,5,3,9\n', [{ a: 'x', 8: '5', 16: '3', 32: '9' }]],
    ['indented lines between tabs', 'a\tb\n1\t"x\n\ty"\n', table(['1', 'x\n\ty'])],
    ['years as names', 'a,1990,2000\nx,1,2\n', [{ a: 'x', 1990: '1', 2000: '2' }]],
    ['numbered columns', 'a,1,2\nx,7,9\n', [{ a: 'x', 1: '7', 2: '9' }]],
  ])('is read with %s', async (_, content, records) => {
    expect(await readAll(readCsv, save('plain.csv', content))).toEqual(records);
  });

  test.each([
    ['bare quotes between tabs', 'a\tb\nw\t"x\ny\t7"\n', 2, { quote: false }, table(['w', '"x'], ['y', '7"'])],
    ['bare quotes between commas', 'a,b\n1,"x\n2,7"\n', 2, { quote: false }, table(['1', '"x'], ['2', '7"'])],
    ['a bare quote that never closes', 'a|b\n1|x\n2|"y\n', 3, { quote: false }, table(['1', 'x'], ['2', '"y'])],
    ['a bare quoted word', 'a\tb\n1\t"x" y\n', 2, { quote: false }, table(['1', '"x" y'])],
    ['bare quotes in one row', 'a\tb\n"x\t7"\n', 2, { quote: false }, table(['"x', '7"'])],
    ['a quoted table', 'a\tb\nw\t"x\ny\t7"\n', 2, { quote: '"' }, table(['w', 'x\ny\t7'])],
    ['single quotes', "'a','b'\n1,'x,y'\n", 1, { quote: "'" }, table(['1', 'x,y'])],
    ['backslashes', 'a,b\n"\\"x\\" y","C:\\\\"\n', 2, { escape: '\\' }, table(['"x" y', 'C:\\'])],
    ['a backslash before the last quote', 'a,b\n1,"7\\""\n', 2, { escape: '\\' }, table(['1', '7"'])],
    ['a backslash before a comma', 'a,b\n1,"7\\", x"\n', 2, { escape: '\\' }, table(['1', '7", x'])],
    ['a comment as wide as the header', '# Plot 9, south\na,b\n1,2\n', 1, { comment: '#' }, table(['1', '2'])],
    ['a short comment', '// by hand\na,b\n1,2\n', 1, { comment: '//' }, table(['1', '2'])],
    ['a comment among the rows', 'a,b\n1,2\n# end\n', 3, { comment: '#' }, table(['1', '2'])],
    ['a name that starts with #', '#a,b\n1,2\n', 1, { header: true }, [{ '#a': '1', b: '2' }]],
    ['spaces only in the rows', 'a,b\n1, "x, y"\n', 2, { skipSpaces: true }, table(['1', 'x, y'])],
    ['big-endian UTF-16', utf16be('\uFEFFa,b\n1,2\n'), 1, { encoding: 'utf-16be' }, table(['1', '2']), 'utf-16'],
    ['the same with no mark', utf16be('a,b\n1,2\n'), 1, { encoding: 'utf-16be' }, table(['1', '2']), 'utf-16'],
    ['a UTF-8 mark', '\uFEFFa,b\n1,é\n', 1, { encoding: 'utf-8' }, table(['1', 'é']), 'latin1'],
  ])('names the option for %s', async (_, content, line, options, records, encoding = undefined) => {
    const path = save('odd.csv', content);
    const error = await readAll(readCsv, path, { encoding }).catch((error) => error);
    expect(error).toMatchObject(failure(`odd.csv, line ${line}:`));
    expect(error.message).toContain(inspect(options));
    expect(await readAll(readCsv, path, options)).toEqual(records);
  });

  test.each([
    ['7,elm\n8,oak\n', {}, 'line 1: the first row looks like data'],
    ['# of course, by hand\na,b\n1,2\n', {}, 'line 1: the first row looks like a comment'],
    ['elm,7\noak,8\n', {}, 'line 1: the first row looks like data'],
    ['2024-05-01,elm\n2024-05-02,oak\n', {}, 'line 1: the first row looks like data'],
    ['Plot 9, south\na,b\n1,2\n', {}, 'line 1: the second row looks more like the header'],
    ['Tree,,Size\nid,kind,height\n1,elm,9\n', {}, 'line 1: the second row looks more like the header'],
    ['a,b\n1,2\n', { skipLines: 2 }, 'line 3: no header follows'],
    ['# x\na,b\n# y\n"1\n",2\n# z\n3\n', { comment: '#' }, 'line 7: expected 2 fields'],
  ])('is refused: %j', async (content, options, text) => {
    await expect(readAll(readCsv, save('odd.csv', content), options)).rejects.toMatchObject(failure(text));
  });

  test('is refused if its columns differ from those of the other parts', async () => {
    save('parts/0.csv', 'a,b\nelm,tall\n');
    save('parts/1.csv', 'b,a\nold,oak\n');
    save('parts/2.csv', '\n');
    const parts = join(folder, 'parts');
    expect(await readAll(readCsv, parts)).toEqual(table(['elm', 'tall'], ['oak', 'old']));
    save('parts/1.csv', 'oak,old\n');
    await expect(readAll(readCsv, parts)).rejects.toMatchObject(failure('1.csv, line 1: the columns are'));
    expect(await readAll(readCsv, parts, { header: ['a', 'b'] })).toEqual(table(['elm', 'tall'], ['oak', 'old']));
  });

  test('is refused if it is a link to nothing', async () => {
    symlinkSync(save('linked/a.txt', 'a'), join(folder, 'linked/b.txt'));
    symlinkSync('absent', join(folder, 'linked/c.log'));
    expect(await readAll(readLines, join(folder, 'linked/*.txt'))).toEqual(['a', 'a']);
    await expect(readAll(readLines, join(folder, 'linked'))).rejects.toMatchObject(failure('c.log'));
  });

  test('is refused if padding hides bytes that are not gzip', async () => {
    const path = save('junk.gz', Buffer.concat([gzipSync('a\n'), Buffer.from('\0\0b\nc\n')]));
    await expect(readAll(readLines, path)).rejects.toMatchObject(failure('junk.gz'));
  });

  test('has every unsafe integer as a string, even one that prints the same as a number', async () => {
    const path = save('unsafe.jsonl', '9007199254740991\n9007199254740992\n[-20000000000000000]\n');
    const values = await readAll(readJsonLines, path, {}, { bigIntegers: 'string' });
    expect(values).toEqual([9007199254740991, '9007199254740992', ['-20000000000000000']]);
    await expect(readAll(readJsonLines, path)).rejects.toMatchObject(failure('line 2: the integer'));
  });

  test('is left out if its name starts with _, unless it is named', async () => {
    const files = { part: 'a', '_day=1/part': 'b', _started_1: 'c', '_temporary/0/part': 'd', '_temporary/_log': 'e' };
    for (const [name, content] of Object.entries(files)) save(`_out/${name}`, content);
    const read = async (path) => (await readAll(readLines, join(folder, path))).join('');
    const paths = [
      '_out',
      '_out/**',
      '_out/*',
      '_out/_s*',
      '_out/_started_1',
      '_out/_temporary/**',
      '_out/{_started_1,part}',
    ];
    expect(await Promise.all(paths.map(read))).toEqual(['ba', 'ba', 'a', 'c', 'c', 'd', 'ca']);
  });
});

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
