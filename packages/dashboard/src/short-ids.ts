/** How much comes along, on each side, with the part in which ids differ. */
const CONTEXT = 2;

/**
 * Shortens each id to `length` characters, keeping the part in which it differs from the id that is most like it.
 * One that would still look like another is shown by its index, as `#3`.
 */
export function shortenIds(ids: readonly string[], length: number): string[] {
  const characters = ids.map((id) => [...id]);
  const order = [...ids.keys()].sort((left, right) => (ids[left] < ids[right] ? -1 : 1));
  const labels: string[] = [];
  for (const [place, index] of order.entries()) {
    const own = characters[index];
    const shared = (other = -1): number => {
      const at = own.findIndex((character, position) => character !== characters[other]?.[position]);
      return at < 0 ? own.length : at;
    };
    labels[index] = around(own, Math.max(shared(order[place - 1]), shared(order[place + 1])), length);
  }
  const uses = new Map<string, number>();
  for (const label of labels) uses.set(label, (uses.get(label) ?? 0) + 1);
  return labels.map((label, index) => (uses.get(label) === 1 || label === ids[index] ? label : `#${index}`));
}

function around(id: readonly string[], position: number, length: number): string {
  if (id.length <= length) return id.join('');
  const end = Math.min(id.length, position + CONTEXT + 1);
  if (end < length) return `${id.slice(0, length - 1).join('')}…`;
  if (id.length - position + CONTEXT < length) return `…${id.slice(1 - length).join('')}`;
  return `…${id.slice(end - length + 2, end).join('')}…`;
}
