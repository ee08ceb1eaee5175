import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { pathToFileURL } from 'node:url';
import { tryCall } from '@shoal/base';

/** The source map that the `code` at `path` holds or names, unless it is missing or unreadable. */
export function readSourceMap(code: string, path: string): SourceMap | undefined {
  const [, inline, target] = /^\/\/# sourceMappingURL=(data:.*;base64,)?(.+)/m.exec(code) ?? [];
  if (!target) return undefined;
  return tryCall(() => {
    const json = inline ? Buffer.from(target, 'base64') : readFileSync(new URL(target, pathToFileURL(path)));
    return new SourceMap(JSON.parse(json.toString()));
  });
}

/** Lines count from 1, and columns from 0. */
export function originalLine(map: SourceMap, line: number, column: number): number | undefined {
  const entry = map.findEntry(line - 1, column);
  return 'originalLine' in entry ? entry.originalLine + 1 : undefined;
}
