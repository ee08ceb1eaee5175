import { useEffect, useState } from 'preact/hooks';

const POLL_MS = 1000;

/** The token leaves the address bar, and so the history and screenshots, but lasts for reloads of this tab. */
function takeToken(): string {
  if (location.hash.length > 1) sessionStorage.setItem('token', location.hash.slice(1));
  history.replaceState(null, '', location.pathname);
  return encodeURIComponent(sessionStorage.getItem('token') ?? '');
}

let token = takeToken();
addEventListener('hashchange', () => {
  token = takeToken();
});

export async function call<T>(method: 'GET' | 'POST', name: string, query: Record<string, string> = {}): Promise<T> {
  const request = fetch(`/api/${name}?${new URLSearchParams(query)}`, {
    method,
    headers: { authorization: `Bearer ${token}` },
  });
  const response = await request.catch(() => {
    throw new Error('shoal has stopped or is out of reach. This is the last that it said');
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export interface Polled<T> {
  readonly value?: T;
  readonly problem?: string;
}

/**
 * Calls `load` once a second while the tab can be seen, and starts afresh when `key` changes. A failure leaves the
 * last value in place.
 */
export function usePolling<T>(key: string, load: (last: T | undefined) => Promise<T>): Polled<T> {
  const [state, setState] = useState<Polled<T> & { key?: string }>({});
  useEffect(() => {
    let stopped = false;
    let value: T | undefined;
    const poll = async (): Promise<void> => {
      if (stopped) return;
      let problem: string | undefined;
      try {
        if (!document.hidden || value === undefined) value = await load(value);
      } catch (error) {
        problem = (error as Error).message;
      }
      if (!stopped) setState({ key, value, problem });
      setTimeout(poll, POLL_MS);
    };
    void poll();
    return () => {
      stopped = true;
    };
  }, [key]);
  return state.key === key ? state : {};
}
