export function isTypeScript(url: string): boolean {
  return url.startsWith('file:') && /\.(ts|mts|tsx)$/.test(new URL(url).pathname);
}
