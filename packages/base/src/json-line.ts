/** JSON leaves these as they are. From Node 24 `readline` ends a line at U+2028 and U+2029, and a terminal obeys the rest. */
const CONTROLS = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** JSON that stays on one line for any reader. */
export function oneLineJson(value: unknown): string {
  return JSON.stringify(value).replace(CONTROLS, spell);
}

export function jsonLine(value: unknown): string {
  return `${oneLineJson(value)}\n`;
}

function spell(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
