import { inspect } from 'node:util';
import { ShoalError } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type ErrorRecord, recordError, reviveError, reviveThrown } from './error-record.ts';

const sent = (thrown: unknown) => decode(encode(recordError(thrown))) as ErrorRecord;
const refuse = () => {
  throw new Error('not to be read');
};

test('any value that the codec takes survives, thrown, as a field and as a cause', () => {
  const values = fc.anything({ withBigInt: true, withMap: true, withSet: true, withTypedArray: true });
  const survives = (value: unknown) => {
    expect(reviveThrown(sent(value))).toEqual(value);
    const revived = reviveError(sent(Object.assign(new URIError('x', { cause: value }), { value })));
    expect([revived.constructor, revived.cause, Reflect.get(revived, 'value')]).toEqual([URIError, value, value]);
  };
  fc.assert(fc.property(values, survives), { seed: 1, numRuns: 300 });
});

test('only the parts that cannot travel are left out', () => {
  const response = { status: 502, retry() {}, hops: [1, Symbol('x'), 3], socket: new WeakMap() };
  const error = Object.assign(new Error('outer'), { response, huge: new Uint8Array(17 * 2 ** 20) });
  Object.assign(response, { error, response });
  expect({ ...reviveError(sent(error)) }).toEqual({ response: { status: 502, hops: [1, undefined, 3] } });
});

test('no value makes recording or reviving throw', () => {
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();
  const loop = new Error('loop');
  loop.cause = loop;
  const unreadable = ['name', 'message', 'stack', 'cause', 'code'].map((key) =>
    Object.defineProperty(new Error('x'), key, { enumerable: true, get: refuse }),
  );
  const awkward = [
    ...unreadable,
    revoked.proxy,
    new Proxy(new Error('x'), { get: refuse, ownKeys: refuse }),
    Object.assign(new Error(), { message: Object.create(null), name: Symbol('name') }),
    Object.assign(new Error(), { errors: new Array(2 ** 32 - 1) }),
    { [inspect.custom]: refuse },
    loop,
    Symbol('thrown'),
    refuse,
  ];
  for (const thrown of awkward) {
    const { name, message } = reviveError(sent(thrown));
    expect([typeof name, typeof message]).toEqual(['string', 'string']);
  }
});

test('a plain error is recorded without the codec, in the form that masters keep on disk', () => {
  const stored = { name: 'ShoalError', message: 'late', stack: 'here', properties: { code: 'TIMEOUT', round: 3 } };
  const revived = reviveError({ ...stored, cause: { name: 'TypeError', message: 'inner', properties: {} } });
  expect(revived).toBeInstanceOf(ShoalError);
  expect(revived).toMatchObject({ code: 'TIMEOUT', round: 3, cause: { name: 'TypeError', message: 'inner' } });
  expect(recordError(reviveError(stored))).toEqual(stored);
});
