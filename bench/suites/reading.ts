import type { Suite } from '../harness/suite.ts';
import { measurePlacement, measureReading } from '../reading.ts';
import { figure } from '../report/figures.ts';

export const reading: Suite = {
  name: 'reading',
  title: 'Reading files and placing partitions',
  async run(bench) {
    const files = (await measureReading(bench.options.quick ? [20] : [100, 1000])).map((result) => [
      `${result.format}, ${result.megabytes} MB`,
      figure(result.megabytes / result.seconds),
      figure(result.peakMemoryMb),
    ]);
    const placements = measurePlacement().map(({ name, milliseconds }) => [name, figure(milliseconds)]);
    return {
      method:
        'One run of each. A fresh process cuts a cached file into eight splits and reads them in turn, a record at a ' +
        'time; its peak memory includes Node and the TypeScript loader. Placement assigns 100,000 partitions to ' +
        '1,000 evaluators.',
      tables: [
        { head: ['File', 'MB/s', 'Peak memory, MiB'], rows: files },
        { head: ['Placement', 'ms'], rows: placements },
      ],
    };
  },
};
