import { styleText } from 'node:util';
import {
  counted,
  describeHoldUps,
  describeTraffic,
  describeWork,
  formatDuration,
  type GroupStatus,
  type JobStatus,
  printable,
} from '@shoal/status';

const BAR_CELLS = 8;
const MAX_NAME_LENGTH = 24;
const MAX_ROWS = 12;
const MAX_HOLD_UPS = 3;
const COLOURS = {
  filling: 'yellow',
  starting: 'yellow',
  running: 'green',
  broken: 'red',
  finished: 'gray',
  stopped: 'gray',
} as const;

type Span = readonly [text: string, style?: Parameters<typeof styleText>[0]];

export interface Viewport {
  readonly columns: number;
  readonly rows: number;
  readonly colour: boolean;
}

/** The lines of the live view: the job, then each group and what holds it up. */
export function liveView(status: JobStatus, { columns, rows, colour }: Viewport): string[] {
  const names = status.groups.map(
    ({ name, filled, size }) => `${cut(oneLine(name), MAX_NAME_LENGTH)} ${filled}/${size}`,
  );
  const nameWidth = Math.max(0, ...names.map(({ length }) => length));
  const lines: Span[][] = [
    [['shoal ', 'bold'], [`${formatDuration(status.elapsedMs)}  `, 'gray'], [describeWork(status)]],
  ];
  const room = Math.min(rows, MAX_ROWS) - 1;
  let hidden = status.moreGroups;
  for (const [index, group] of status.groups.entries()) {
    const own = linesOf(group, names[index].padEnd(nameWidth));
    if (lines.length + own.length > room) hidden++;
    else lines.push(...own);
  }
  if (hidden > 0) lines.push([[`  and ${counted(hidden, 'more group')}`, 'gray']]);
  return lines.map((spans) => paint(spans, columns - 1, colour));
}

function linesOf(group: GroupStatus, name: string): Span[][] {
  const { state, filled, size, wait } = group;
  const full = Math.floor((BAR_CELLS * filled) / size);
  const line: Span[] = [
    [`  ${name}  `],
    [`${'■'.repeat(full)}${'·'.repeat(BAR_CELLS - full)} ${state.padEnd(8)} `, COLOURS[state]],
    [describeTraffic(group)],
  ];
  const style = wait?.stalled ? 'red' : 'yellow';
  return [line, ...describeHoldUps(group, MAX_HOLD_UPS).map((text): Span[] => [[`    ${oneLine(text)}`, style]])];
}

function paint(spans: readonly Span[], width: number, colour: boolean): string {
  let room = width;
  const painted = spans.map(([text, style]) => {
    const shown = cut(text, room);
    room -= [...shown].length;
    return colour && style && shown ? styleText(style, shown, { validateStream: false }) : shown;
  });
  return painted.join('');
}

function cut(text: string, length: number): string {
  const characters = [...text];
  if (characters.length <= length) return text;
  return length > 0 ? `${characters.slice(0, length - 1).join('')}…` : '';
}

export function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}
