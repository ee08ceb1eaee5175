/** Finds out what a module does with its own location, which changes when it is bundled. */
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

export interface FileReferences {
  /** It reads `import.meta`, so it may define tasks. */
  readonly usesMeta: boolean;
  /** It reads `__dirname` or `__filename` without declaring them. */
  readonly usesCommonJsPaths: boolean;
  /** Paths that it spells out in full, relative to itself. */
  readonly paths: string[];
  /** It looks for files in some way that cannot be followed. */
  readonly computesPaths: boolean;
}

// The patterns run on esbuild's output, which has no comments or types, and has markers in place of the real uses.
const MARKERS = { 'import.meta': 'SHOAL_META', __dirname: 'SHOAL_META.dirname', __filename: 'SHOAL_FILENAME' };
const TEXT = String.raw`"(?:[^"\\]|\\["\\])*"`;
const RELATIVE_URL = new RegExp(String.raw`new URL\((${TEXT}),SHOAL_META\.url\)`, 'g');
const JOINED_PATH = new RegExp(String.raw`\b(?:join|resolve)\(SHOAL_META\.dirname((?:,${TEXT})+)\)`, 'g');
const OWN_FOLDER = /(?:\w+\.)?dirname\((?:(?:\w+\.)?fileURLToPath\(SHOAL_META\.url\)|SHOAL_META\.filename)\)/g;
const COMPUTED =
  /SHOAL_META\.(dirname|resolve)|,SHOAL_META\.url\)|(createRequire|dirname)\(SHOAL_|(?<![=!])=(\w+\.)?fileURLToPath\(SHOAL_/;

/** `source` is JavaScript. */
export async function findFileReferences(path: string, source: string): Promise<FileReferences | undefined> {
  if (!/import\s*\.\s*meta|__dirname|__filename/.test(source)) return undefined;
  const { transform } = await import('esbuild');
  const options = { define: MARKERS, minifyWhitespace: true, legalComments: 'none', charset: 'utf8' } as const;
  // The build reports a syntax error, with its place.
  const output = await transform(source, options).catch(() => undefined);
  if (!output?.code.includes('SHOAL_')) return undefined;
  const paths: string[] = [];
  const rest = output.code
    .replace(OWN_FOLDER, 'SHOAL_META.dirname')
    .replace(RELATIVE_URL, (_, text: string) => {
      const url = new URL(JSON.parse(text), pathToFileURL(path));
      if (url.protocol === 'file:') paths.push(fileURLToPath(url));
      return '';
    })
    .replace(JOINED_PATH, (_, texts: string) => {
      paths.push(join(dirname(path), ...JSON.parse(`[${texts.slice(1)}]`)));
      return '';
    });
  const usesMeta = /import\s*\.\s*meta/.test(source);
  const declaresPaths = /\b(const|let|var)\s+__(dir|file)name\b/.test(output.code);
  const usesCommonJsPaths = /__dirname|__filename/.test(source) && !declaresPaths;
  return { usesMeta, usesCommonJsPaths, paths, computesPaths: COMPUTED.test(rest) };
}
