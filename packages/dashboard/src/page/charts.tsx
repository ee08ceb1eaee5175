import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import type { Chart } from '../views.ts';
import { formatDay, formatIn, formatMoment, formatTime } from './units.ts';

const HEIGHT = 130;
const COLOURS = ['--accent', '--faint', '--warn'];
const DAY_MS = 86_400_000;
const BINARY_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);
const WHOLE_STEPS = Array.from({ length: 9 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
const SHORTEST_SPAN_MS = 10_000;

/** The charts of a job that has `ended` give their peaks, where the others give their latest values. */
export function Charts({ charts, ended = false }: { charts: readonly Chart[]; ended?: boolean }): JSX.Element {
  return (
    <div class="charts">
      {charts.map((chart) => (
        <Plot key={chart.title} chart={chart} ended={ended} />
      ))}
    </div>
  );
}

function Plot({ chart, ended }: { chart: Chart; ended: boolean }): JSX.Element {
  const { title, unit, series } = chart;
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const slider = useRef<HTMLInputElement>(null);
  const [pointed, setPointed] = useState<number>();
  const times = series[0].points.map(([time]) => time);
  const index = pointed === undefined ? -1 : times.indexOf(pointed);
  const readings = series.map(({ label, points }) => {
    const name = series.length > 1 ? `${label} ` : '';
    if (index < 0 && ended) return `${name}peak ${formatIn(unit, Math.max(0, ...points.map(([, value]) => value)))}`;
    return name + formatIn(unit, (points.find(([time]) => time === pointed) ?? points.at(-1))?.[1] ?? 0);
  });
  const moment = index < 0 ? undefined : formatMoment(times[index]);
  // The pointer stays at its place as new data shifts the chart, but the keyboard stays at its time.
  const hasKeyboard = (): boolean => document.activeElement === slider.current;
  const placeCursor = (time: number | undefined): void =>
    plot.current?.setCursor({ left: time === undefined ? -1 : plot.current.valToPos(time, 'x'), top: 1 }, false);
  useEffect(() => {
    const element = frame.current as HTMLDivElement;
    const onPointer = (time: number | undefined): unknown => hasKeyboard() || setPointed(time);
    const own = new uPlot(optionsFor(chart, element.clientWidth, onPointer), [[], ...series.map(() => [])], element);
    const resizes = new ResizeObserver(() => own.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizes.observe(element);
    const themes = matchMedia('(prefers-color-scheme: dark)');
    const redraw = (): void => own.redraw();
    themes.addEventListener('change', redraw);
    plot.current = own;
    return () => {
      resizes.disconnect();
      own.destroy();
      themes.removeEventListener('change', redraw);
    };
  }, [series.length]);
  useEffect(() => {
    const tables = series.map(
      ({ points }): uPlot.AlignedData => [points.map(([time]) => time), points.map(([, value]) => value)],
    );
    plot.current?.batch(() => plot.current?.setData(uPlot.join(tables)));
    if (hasKeyboard()) placeCursor(pointed);
  }, [chart, pointed]);
  return (
    <section class="card chart">
      <header>
        <h3>{title}</h3>
        <span class="actions">
          {moment && <small>{moment}</small>}
          {series.map(({ label }, at) => (
            <small key={label} class="key" style={{ '--colour': `var(${COLOURS[at]})` }}>
              {readings[at]}
            </small>
          ))}
        </span>
      </header>
      <div ref={frame} aria-hidden="true" />
      <input
        ref={slider}
        type="range"
        aria-label={`${title} over time`}
        aria-valuetext={[moment, ...readings].filter(Boolean).join(', ')}
        max={Math.max(0, times.length - 1)}
        value={index < 0 ? times.length - 1 : index}
        onInput={({ currentTarget }) => setPointed(times[currentTarget.valueAsNumber])}
        onBlur={() => {
          placeCursor(undefined);
          setPointed(undefined);
        }}
      />
    </section>
  );
}

function span(times: ArrayLike<number>): [number, number] {
  const last = times[times.length - 1] ?? Date.now();
  return [Math.min(times[0] ?? last, last - SHORTEST_SPAN_MS), last];
}

function optionsFor({ unit, series }: Chart, width: number, point: (time: number | undefined) => void): uPlot.Options {
  // Read at each draw, so that a change between light and dark reaches the canvas.
  const colour =
    (name: string, alpha = '') =>
    (): string =>
      getComputedStyle(document.body).getPropertyValue(name) + alpha;
  const axis = { stroke: colour('--quiet'), font: '11px system-ui, sans-serif', ticks: { show: false } };
  const formatTimes = (_: uPlot, times: number[]): string[] =>
    times.map((times.at(-1) as number) - times[0] < DAY_MS ? formatTime : formatDay);
  return {
    width,
    height: HEIGHT,
    ms: 1,
    padding: [14, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    hooks: { setCursor: [({ cursor, data }) => point(data[0][cursor.idx ?? -1])] },
    scales: {
      x: { range: (plot) => span(plot.data[0]) },
      y: { range: (_, __, most) => [0, most > 0 ? 1.15 * most : 1] },
    },
    axes: [
      { ...axis, grid: { show: false }, size: 24, space: 90, values: formatTimes },
      {
        ...axis,
        grid: { stroke: colour('--line'), width: 1 },
        size: 72,
        space: 26,
        incrs: unit.startsWith('bytes') ? BINARY_STEPS : unit === 'count' ? WHOLE_STEPS : undefined,
        values: (_, values) => values.map((value) => formatIn(unit, value)),
      },
    ],
    series: [
      {},
      ...series.map((_, index) => ({
        stroke: colour(COLOURS[index]),
        fill: index === 0 ? colour(COLOURS[0], '22') : undefined,
        width: 1.5,
        dash: index === 0 ? undefined : [6, 4],
        spanGaps: true,
        points: { show: (plot: uPlot) => plot.data[0].length < 3 },
      })),
    ],
  };
}
