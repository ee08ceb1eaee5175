/** Ratios as dots on a logarithmic axis, in SVG. Everything left of 1× is a loss. */
import type { Chart } from '../harness/suite.ts';

const WIDTH = 820;
const PLOT = { left: 250, right: WIDTH - 30, top: 62 };
const ROW_HEIGHT = 20;
/** Told apart by shape as well as by colour. */
const MARKS = [
  { colour: '#0072b2', path: 'm-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0' },
  { colour: '#e69f00', path: 'm-4-4h8v8h-8z' },
  { colour: '#009e73', path: 'm0-5.5l5.5 9.5h-11z' },
  { colour: '#cc79a7', path: 'm0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z' },
];

function text(x: number, y: number, anchor: string, content: string): string {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y + 4}" text-anchor="${anchor}">${escaped}</text>`;
}

function mark(index: number, x: number, y: number): string {
  const { colour, path } = MARKS[index % MARKS.length];
  return `<path d="M${x} ${y}${path}" fill="${colour}" fill-opacity=".85"/>`;
}

export function drawChart(title: string, { rows, series }: Chart): string {
  const powers = series.flatMap(({ ratios }) => ratios.filter(Number.isFinite).map(Math.log2));
  const low = Math.floor(Math.min(-1, ...powers));
  const high = Math.ceil(Math.max(1, ...powers));
  const xOf = (power: number): number =>
    Math.round(PLOT.left + ((power - low) / (high - low)) * (PLOT.right - PLOT.left));
  const yOf = (row: number): number => PLOT.top + (row + 0.5) * ROW_HEIGHT;
  const bottom = PLOT.top + rows.length * ROW_HEIGHT;
  const ticks = Array.from({ length: high - low + 1 }, (_, index) => low + index);
  const legendStep = (WIDTH - 40) / Math.max(3, series.length);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom + 30}" font-family="sans-serif" font-size="12">`,
    `<title>${title}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    `<g font-size="14" font-weight="bold">${text(15, 16, 'start', `${title}: how many times as fast Shoal is`)}</g>`,
    `<path d="M${PLOT.left} ${PLOT.top}H${xOf(0)}V${bottom}H${PLOT.left}z" fill="#fbeeee"/>`,
    ...ticks.flatMap((power) => [
      `<path d="M${xOf(power)} ${PLOT.top}V${bottom}" stroke="${power === 0 ? '#333' : '#ddd'}"/>`,
      text(xOf(power), bottom + 12, 'middle', power < 0 ? `1/${2 ** -power}` : `${2 ** power}×`),
    ]),
    ...rows.flatMap((label, row) => [
      `<path d="M${PLOT.left} ${yOf(row)}H${PLOT.right}" stroke="#e6e6e6"/>`,
      text(PLOT.left - 10, yOf(row), 'end', label),
    ]),
    ...series.flatMap(({ name, ratios }, index) => [
      mark(index, 20 + index * legendStep, 42),
      text(30 + index * legendStep, 42, 'start', name),
      ...ratios.flatMap((ratio, row) => (Number.isFinite(ratio) ? mark(index, xOf(Math.log2(ratio)), yOf(row)) : [])),
    ]),
    '</svg>\n',
  ].join('\n');
}
