import type { DataSet, Driver } from 'shoal';

/** Runs `before` ahead of each `update` of the data sets that a job loads, so that an example can stay as it is. */
export function watchRounds(
  driver: Driver,
  before: (data: DataSet<unknown, unknown, unknown>, round: number) => Promise<void>,
): void {
  const load = driver.load.bind(driver);
  driver.load = (async (...args: Parameters<typeof load>) => {
    const data = await load(...args);
    const iterate = data.iterate.bind(data);
    data.iterate = (options) =>
      iterate({
        ...options,
        async update(state, reduced, round) {
          await before(data, round);
          return options.update(state, reduced, round);
        },
      });
    return data;
  }) as Driver['load'];
}
