/** The token leaves the address bar, and so the history and screenshots, but lasts for reloads of this tab. */
function takeToken(): string {
  if (location.hash.length > 1) sessionStorage.setItem('token', location.hash.slice(1));
  history.replaceState(null, '', location.pathname + location.search);
  return encodeURIComponent(sessionStorage.getItem('token') ?? '');
}

const token = takeToken();
// A new link to the same port is for another command, so nothing that the page holds may stay.
addEventListener('hashchange', () => location.reload());

/** The server has answered, and said no. */
export class Refusal extends Error {}

export async function call<T>(
  method: 'GET' | 'POST',
  name: string,
  query: Record<string, string | undefined>,
  signal?: AbortSignal,
): Promise<T> {
  const given = Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]);
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(`/api/${name}?${new URLSearchParams(given)}`, { method, headers, signal });
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.error);
  return body;
}

export function describeProblem(error: unknown): string {
  return error instanceof Refusal ? error.message : 'The shoal command has stopped, or is out of reach';
}
