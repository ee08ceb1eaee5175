import { measureCodec } from '../codec.ts';
import { geometricMean, median } from '../harness/statistics.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { ratioFigure, timeFigure } from '../report/figures.ts';

export const codec: Suite = {
  name: 'codec',
  title: 'Codec',
  async run() {
    const timings = measureCodec().map((timing) => ({ ...timing, ratio: median(timing.v8) / median(timing.shoal) }));
    const check = (family: string): Check => ({
      target: 'P6',
      what: `${family} vs v8, geometric mean`,
      value: geometricMean(timings.filter((timing) => timing.family === family).map(({ ratio }) => ratio)),
      goal: { atLeast: 2 },
    });
    const rows = timings.map(({ name, shoal, v8, ratio }) => [
      name,
      timeFigure(shoal),
      timeFigure(v8),
      ratioFigure(ratio),
    ]);
    return {
      method:
        '`encodeFrame` and `decodeFrame` beside `v8.serialize` and `v8.deserialize`, in alternating samples. ' +
        'Both pay for the one copy that a transport makes.',
      tables: [{ head: ['µs a round trip', 'Shoal', 'v8', 'Times as fast'], rows }],
      checks: [...new Set(timings.map(({ family }) => family))].map(check),
    };
  },
};
