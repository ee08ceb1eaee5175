// With `restarts`, the first driver dies in a spawn and the second in an iteration.
import { defineJob } from 'shoal';
import './class-definitions.ts';
import { accounts, operators, tasks } from './class-tasks.ts';
import { Money, Overdrawn } from './money.ts';

export default defineJob(async (driver) => {
  const attempt = driver.restart?.attempt ?? 0;
  const dieIn = (doomed: number) =>
    driver.args[0] === 'dies' && attempt === doomed && process.kill(process.pid, 'SIGKILL');
  const input = (rank: number) => new Money(rank + 1);
  if (driver.args[0] === 'dies' && attempt < 2) {
    const onMessage = () => driver.store.set('durable', true).then(() => dieIn(0));
    await driver.store.set('outlasted', await driver.spawn(tasks.outlast, { count: 2, input, onMessage }));
  }

  const data = await driver.load(accounts, [{ spec: new Money(1) }, { spec: new Money(2) }], { count: 1 });
  await data.replace(new Map([[1, { spec: new Money(10) }]]));
  const rounds: number[] = [];
  const state = await data.iterate({
    initial: new Money(0),
    checkpoint: 'fees',
    update(_state, total, round) {
      if (round === 1) dieIn(1);
      rounds.push(round);
      return { state: total, done: round === 1 };
    },
  });
  await data.close();

  const [added] = await driver.spawn(tasks.add, { count: 2, operators, input });
  const [evaluator] = await driver.allocate({ count: 1 });
  const messages: Money[] = [];
  const echo = evaluator.submit(tasks.echo, {
    id: 'echo',
    input: new Money(3),
    onMessage: (each) => messages.push(each),
  });
  echo.send(new Money(4));
  await echo.result;
  const causeOf = (how: 'own' | 'field') =>
    evaluator.submit(tasks.fail, { id: how, input: how }).result.catch(({ cause }) => cause) as Promise<Overdrawn>;
  const [own, field] = [await causeOf('own'), await causeOf('field')];
  const thrown = [own instanceof Overdrawn, own.stack?.includes('class-tasks.ts'), own.by, field.by];
  return { added, messages, thrown, state, rounds, outlasted: await driver.store.get('outlasted') };
});
