/** The build puts every entry point and every shared chunk in one folder. */
export function entryUrl(name: string): URL {
  return new URL(`./${name}.js`, import.meta.url);
}
