import { allGather, allReduce, defineMapReduce, defineTasks, type Task } from 'shoal';
import { Money, Overdrawn, Undecodable, Unregistered } from './money.ts';

const fixed = { id: 'fixed', encode: () => new Uint8Array(1), decode: () => new Money(99) };

export const operators = {
  total: allReduce<Money>((left, right) => left.plus(right)),
  own: allGather<Money>({ codec: fixed }),
};

export const tasks = defineTasks(import.meta.url, {
  async add(task, money: Money) {
    const group = await task.group(operators);
    await group.checkpoint(await group.ops.total(money));
    return [await group.restore<Money>(), (await group.ops.own(money))[0]];
  },
  async echo(task: Task<Money, Money>, money: Money) {
    task.sendToDriver(money.plus(await new Promise<Money>((resolve) => task.on('message', resolve))));
  },
  async outlast(task, money: Money) {
    if (task.id.endsWith('-0')) return money;
    task.sendToDriver('waiting');
    await new Promise<void>((resolve) => task.on('driverConnection', (connected) => connected || resolve()));
    return money.plus(money);
  },
  fail(_task, how: 'own' | 'field' | 'unregistered' | 'undecodable') {
    if (how === 'own') throw new Overdrawn(new Money(5));
    if (how === 'field') throw Object.assign(new RangeError('too much'), { by: new Money(6) });
    return how === 'unregistered' ? [new Unregistered()] : new Undecodable();
  },
});

export const accounts = defineMapReduce(import.meta.url, {
  load: (balance: Money) => balance,
  map: (balance, fee: Money) => balance.plus(fee),
  reduce: (left, right, fee) => left.plus(right).plus(fee),
});
