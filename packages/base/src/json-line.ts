/** JSON leaves these as they are. From Node 24 `readline` ends a line at U+2028 and U+2029, and a terminal obeys the rest. */
const CONTROLS = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** A value as one line of JSON, with its line end. */
export function jsonLine(value: unknown): string {
  return `${JSON.stringify(value).replace(CONTROLS, spell)}\n`;
}

function spell(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
