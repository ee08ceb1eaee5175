import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Allocator } from './allocator.ts';
import { FIRST_PASS_DELAY_MS, PriorityScheduler } from './priority-scheduler.ts';

const ONE = { cpus: 1, memoryMb: 100 };

function pool(scheduler = new PriorityScheduler()) {
  let now = 0;
  const options = { scheduler, offerLifetimeMs: 5000, unplaceableMs: 600_000, now: () => now, changed() {} };
  const allocator = new Allocator(options);
  const granted = [];
  return {
    allocator,
    granted,
    names: () => granted.map(({ name }) => name),
    join(id, cpus, { memoryMb = cpus * 100, location = '/', platform = undefined } = {}) {
      allocator.addWorker({ id, host: `host-${id}`, location, platform, capacity: { cpus, memoryMb } });
      allocator.step();
    },
    ask(name, count, more = {}) {
      now++;
      const request = { name, notices: [] };
      request.id = allocator.request(
        { jobId: name, priority: 0, count, each: ONE, ...more },
        {
          granted: (holdings) => granted.push(Object.assign(request, { holdings })),
          refused: (error) => Object.assign(request, { error }),
          notice: (text) => request.notices.push(text),
        },
      );
      return request;
    },
    release({ holdings }) {
      for (const holding of holdings) allocator.release(holding);
      allocator.step();
    },
    pass(ms = 0) {
      now += ms;
      allocator.tick();
    },
    subscribe(jobId) {
      const events = [];
      allocator.subscribe(jobId, (event) => events.push(event));
      events.length = 0;
      return events;
    },
  };
}

describe('requests', () => {
  test('go by priority and then by arrival', () => {
    const { ask, join, granted } = pool();
    ask('low-1', 40, { priority: -1 });
    ask('low-2', 40, { priority: -1 });
    ask('normal', 20);
    ask('high', 30, { priority: 1 });
    const sizes = () => granted.map(({ name, holdings }) => `${name} ${holdings.length}`);
    join('w1', 100);
    expect(sizes()).toEqual(['high 30', 'normal 20', 'low-1 40']);
    join('w2', 100);
    expect(sizes().slice(3)).toEqual(['low-2 40']);
  });

  test('pinned to an absent worker wait for it, say so, and hold up no other', () => {
    const { ask, join, pass, names } = pool();
    const forty = ask('forty', 40, { hosts: ['w2'] });
    ask('twenty', 20, { hosts: ['host-w1'] });
    join('w1', 100);
    pass();
    pass();
    expect(names()).toEqual(['twenty']);
    expect(forty.notices).toEqual([
      expect.stringContaining('cannot hold 40 × 1 cpu and 100 MB on w2. It has 1 worker'),
    ]);
    join('w2', 100);
    expect(new Set(forty.holdings.map(({ workerId }) => workerId))).toEqual(new Set(['w2']));
  });

  test('that no worker could ever meet fail in the end', () => {
    const { ask, join, pass, allocator } = pool();
    join('w1', 4, { location: '/dc10/r1' });
    const request = ask('far', 1, { locations: ['/dc1/*'] });
    pass();
    pass(599_999);
    expect(request.error).toBeUndefined();
    pass(1);
    expect(request.error).toMatchObject({ code: 'UNPLACEABLE', message: expect.stringContaining('at /dc1/*') });
    expect(allocator.queued).toBe(0);
  });

  test('that fit exactly are granted, and the last places only once', () => {
    const { ask, join, pass, names } = pool();
    join('w1', 1, { memoryMb: 1000 });
    const each = { cpus: 0.1, memoryMb: 100 };
    ask('first', 10, { each });
    ask('second', 10, { each });
    pass();
    expect(names()).toEqual(['first']);
  });

  test('that are cancelled are dropped', () => {
    const { ask, join, allocator, names } = pool();
    allocator.cancel(ask('ended', 1).id);
    join('w1', 1);
    expect([names(), allocator.queued]).toEqual([[], 0]);
  });

  test('are spread over the workers', () => {
    const { ask, join, pass } = pool();
    for (const id of ['a', 'b', 'c']) join(id, 4);
    const gang = ask('gang', 4);
    pass();
    expect(gang.holdings.map(({ workerId }) => workerId)).toEqual(['a', 'b', 'c', 'a']);
  });

  test("lose a dead worker's resources", () => {
    const { ask, join, pass, allocator, names } = pool();
    join('w1', 2);
    allocator.removeWorker('w1');
    ask('late', 1);
    pass();
    expect([names(), allocator.ledger.capacity]).toEqual([[], { cpus: 0, memoryMb: 0 }]);
  });
});

describe('gangs', () => {
  test('with room for one go one after the other', () => {
    const { ask, join, release, names } = pool();
    const first = ask('first', 2);
    ask('second', 2);
    join('w1', 3);
    expect(names()).toEqual(['first']);
    release(first);
    expect(names()).toEqual(['first', 'second']);
  });

  test.each([
    ['many jobs', (number) => `small-${number}`],
    ['one job that never lets go of all it has', () => 'stream'],
  ])('are not starved by small requests from %s', (_, jobOf) => {
    const { ask, join, pass, release, granted } = pool();
    join('w1', 4);
    const taskSeconds = 100;
    const endsAt = new Map();
    let gang = {};
    let small = ask('small', 1, { jobId: jobOf(-1) });
    for (let second = 1; second < 2000 && !gang.holdings; second++) {
      if (second % 30 === 0 && small.holdings) small = ask('small', 1, { jobId: jobOf(second) });
      if (second === 95) gang = ask('gang', 4);
      pass(1000);
      for (const request of granted) if (!endsAt.has(request)) endsAt.set(request, second + taskSeconds);
      for (const [request, at] of endsAt) if (at === second) release(request);
    }
    expect(gang.holdings).toHaveLength(4);
  });

  test('do not block a job that they are waiting for', () => {
    const { ask, join, pass, names } = pool();
    join('w1', 4);
    ask('early', 2, { jobId: 'a' });
    pass();
    ask('gang', 4);
    ask('newcomer', 1);
    ask('more', 1, { jobId: 'a' });
    pass();
    expect(names()).toEqual(['early', 'more']);
  });

  test("do not block their own job's smaller requests", () => {
    const { ask, join, pass, names } = pool();
    join('w1', 4);
    ask('held', 2, { jobId: 'a' });
    pass();
    for (const count of [4, 3, 1]) ask(`wants-${count}`, count, { jobId: 'a' });
    pass();
    expect(names()).toEqual(['held', 'wants-1']);
  });

  test('do not deadlock with jobs that are only together in the way', () => {
    const { ask, join, pass, names } = pool();
    join('w1', 4);
    for (const jobId of ['a', 'b']) ask(jobId, 1);
    pass();
    ask('gang', 3);
    for (const jobId of ['a', 'b']) ask(`more-${jobId}`, 1, { jobId });
    pass();
    expect(names()).toEqual(['a', 'b']);
    pass(FIRST_PASS_DELAY_MS);
    pass(FIRST_PASS_DELAY_MS);
    expect(names()).toEqual(['a', 'b', 'more-a', 'more-b']);
  });
});

describe('drivers', () => {
  const driver = (more = {}) => ({ isDriver: true, each: { cpus: 0, memoryMb: 128 }, ...more });

  test.each([
    ['memory', { cpus: 0, memoryMb: 128 }, 2048, 5],
    ['cpus', { cpus: 1, memoryMb: 128 }, 65_536, 3],
  ])('leave %s for evaluators, and the next starts when one ends', (_, each, memoryMb, count) => {
    const { ask, join, release, granted, allocator, subscribe, pass } = pool();
    const drivers = Array.from({ length: 20 }, (_, index) => ask(`job-${index}`, 1, driver({ each })));
    join('w1', 4, { memoryMb });
    expect(granted).toEqual(drivers.slice(0, count));
    expect(allocator.describeWait(drivers[count].id)).toMatch(/another job to end/);
    const offers = subscribe('job-0');
    pass();
    expect(offers).toMatchObject([{ type: 'offer' }]);
    release(drivers[1]);
    expect(granted).toEqual(drivers.slice(0, count + 1));
  });

  test('count against a gang of their own job, which then says so and holds up no other', () => {
    const { ask, join, names, pass } = pool();
    join('w1', 4, { memoryMb: 1024 });
    ask('a', 1, driver());
    pass();
    const gang = ask('gang', 4, { jobId: 'a', each: { cpus: 1, memoryMb: 256 } });
    ask('b', 1, driver());
    pass();
    expect(names()).toEqual(['a', 'b']);
    expect(gang.notices).toEqual([expect.stringMatching(/cannot hold 4 × .* beside the job's driver/)]);
    pass(600_000);
    expect(gang.error.code).toBe('UNPLACEABLE');
  });

  test("that are in the way of each other's gangs say so, and the last to ask gives way", () => {
    const { ask, join, pass, release } = pool();
    join('w1', 4, { memoryMb: 1024 });
    const drivers = ['a', 'b'].map((name) => ask(name, 1, driver()));
    pass();
    const each = { cpus: 1, memoryMb: 800 };
    const first = ask('first', 1, { jobId: 'a', each });
    pass(600_000);
    pass(600_000);
    expect(first.error).toBeUndefined();
    const last = ask('last', 1, { jobId: 'b', each });
    pass();
    for (const { notices } of [first, last]) expect(notices.at(-1)).toMatch(/drivers of other waiting jobs/);
    pass(600_000);
    expect(last.error.code).toBe('UNPLACEABLE');
    pass();
    release(drivers[1]);
    expect(first.holdings).toHaveLength(1);
  });

  test('go by priority, are not held up by one that is too large, and restart at once', () => {
    const { ask, join, names, release, pass } = pool();
    ask('huge', 1, driver({ priority: 2, each: { cpus: 0, memoryMb: 9999 } }));
    ask('low', 1, driver());
    const high = ask('high', 1, driver({ priority: 1 }));
    join('w1', 4, { memoryMb: 512 });
    ask('evaluator', 1, { jobId: 'high' });
    pass();
    release(high);
    ask('again', 1, driver({ jobId: 'high' }));
    pass();
    expect(names()).toEqual(['high', 'evaluator', 'low', 'again']);
  });
});

test('nothing is ever given twice, and all that can be met is met in the end', () => {
  const demand = fc.record({
    count: fc.integer({ min: 1, max: 6 }),
    priority: fc.integer({ min: -1, max: 1 }),
    jobId: fc.constantFrom('a', 'b', 'c'),
    each: fc.record({ cpus: fc.constantFrom(0.1, 0.5, 1), memoryMb: fc.constantFrom(50, 100) }),
    locations: fc.constantFrom(undefined, ['/dc1'], ['/dc2/*']),
  });
  const property = fc.property(fc.array(fc.oneof(demand, fc.nat()), { maxLength: 60 }), (steps) => {
    const { ask, join, pass, release, granted, allocator } = pool();
    const places = { w1: '/dc1/r1', w2: '/dc1/r2', w3: '/dc2/r1', w4: '/dc2/r2' };
    for (const [id, location] of Object.entries(places)) join(id, 3, { location });
    for (const step of steps) {
      if (typeof step === 'object') Object.assign(ask('', step.count, step), step);
      else if (granted.length > 0) release(granted.splice(step % granted.length, 1)[0]);
      pass(3000);
      for (const id of Object.keys(places)) {
        const held = granted.flatMap(({ holdings }) => holdings).filter(({ workerId }) => workerId === id);
        expect(held.reduce((sum, { resources }) => sum + Math.round(resources.cpus * 10), 0)).toBeLessThanOrEqual(30);
        expect(held.reduce((sum, { resources }) => sum + resources.memoryMb, 0)).toBeLessThanOrEqual(300);
      }
      for (const { holdings, count, locations } of granted) {
        const prefix = locations?.[0].slice(0, 4) ?? '';
        expect(holdings.filter(({ workerId }) => places[workerId].startsWith(prefix))).toHaveLength(count);
      }
    }
    while (granted.length > 0) release(granted.pop());
    expect(allocator.queued).toBe(0);
    expect(allocator.ledger.workers.map(({ free }) => free)).toEqual(Array(4).fill({ cpus: 3, memoryMb: 300 }));
  });
  fc.assert(property, { seed: 7, numRuns: 150 });
});

test("a scheduler of the user's own cannot overbook a worker", () => {
  const queue = [];
  const greedy = {
    enqueue: (request) => queue.push(request),
    cancel() {},
    grants: () => queue.splice(0).map(({ id, count }) => ({ requestId: id, workerIds: Array(count).fill('w1') })),
  };
  const { ask, join, pass, allocator } = pool(greedy);
  join('w1', 2);
  const request = ask('big', 3);
  pass();
  expect(request.error.message).toMatch(/the scheduler made a bad grant/);
  expect(allocator.ledger.find('w1').free.cpus).toBe(2);
});

describe('offers', () => {
  const accept = (allocator, jobId, { id }, each = ONE, count = 1) =>
    allocator.accept({ jobId, priority: 0, count, each }, id);

  test.each([
    ['A', 'B'],
    ['B', 'A'],
  ])('go by dominant resource fairness, with %s first', (...order) => {
    const { join, subscribe, allocator } = pool();
    const needs = { A: { cpus: 1, memoryMb: 4096 }, B: { cpus: 3, memoryMb: 1024 } };
    const inboxes = order.map((jobId) => [jobId, subscribe(jobId)]);
    const tasks = { A: 0, B: 0 };
    join('w1', 9, { memoryMb: 18 * 1024 });
    for (let round = 0; round < 10; round++, allocator.step()) {
      for (const [jobId, inbox] of inboxes) {
        for (const offer of inbox.splice(0)) tasks[jobId] += accept(allocator, jobId, offer, needs[jobId]).length;
      }
    }
    expect(tasks).toEqual({ A: 3, B: 2 });
  });

  test('that are declined go to the next job, and come back after the refusal time', () => {
    const { join, subscribe, allocator, pass } = pool();
    const [a, b] = [subscribe('a'), subscribe('b')];
    join('w1', 2);
    allocator.decline('a', a.pop().id, 3000);
    pass();
    allocator.decline('b', b.pop().id, 60_000);
    pass(2999);
    expect([a, b]).toEqual([[], []]);
    pass(1);
    expect(a).toMatchObject([{ type: 'offer', host: 'host-w1', cpus: 2, memoryMb: 200 }]);
  });

  test('expire, and pass to the next job', () => {
    const { join, subscribe, pass } = pool();
    const [a, b] = [subscribe('a'), subscribe('b')];
    join('w1', 2);
    pass(5000);
    expect([a, b]).toMatchObject([[{ type: 'offer' }, { type: 'rescind', id: a[0].id }], [{ type: 'offer' }]]);
  });

  test.each([
    ['a request needs their place', ({ ask }) => ask('b', 2)],
    ['their worker goes', ({ allocator }) => allocator.removeWorker('w1')],
  ])('are rescinded when %s, and then cannot be accepted', (_, cause) => {
    const cluster = pool();
    const { allocator } = cluster;
    const events = cluster.subscribe('a');
    cluster.join('w1', 2);
    cause(cluster);
    cluster.pass();
    expect(events).toMatchObject([{ type: 'offer' }, { type: 'rescind', id: events[0].id }]);
    expect(() => accept(allocator, 'a', events[0])).toThrow(expect.objectContaining({ code: 'OFFER_RESCINDED' }));
    expect(allocator.ledger.holdingsOf('a').size).toBe(0);
    expect(allocator.queued).toBe(0);
  });

  test('serve neither another job nor a request that is too large', () => {
    const { join, subscribe, allocator } = pool();
    const events = subscribe('a');
    join('w1', 2);
    expect(() => accept(allocator, 'b', events[0])).toThrow(/rescinded/);
    expect(() => accept(allocator, 'a', events[0], ONE, 3)).toThrow(/has no room for 3 ×/);
    expect(allocator.ledger.find('w1').free.cpus).toBe(2);
  });
});

test('native code is placed only on workers whose platform fits it', () => {
  const { allocator, join, ask } = pool();
  join('arm', 8, { platform: { os: 'linux', cpu: 'arm64' } });
  join('x64', 2, { platform: { os: 'linux', cpu: 'x64' } });
  const native = [{ name: 'sharp', platforms: [{ os: 'linux', cpu: 'x64' }] }];
  const [fitting, tooMany] = [ask('fitting', 2, { native }), ask('too-many', 3, { native })];
  allocator.step();
  expect(fitting.holdings.map(({ workerId }) => workerId)).toEqual(['x64', 'x64']);
  expect(allocator.describeWait(tooMany.id)).toContain('on a platform that runs sharp');
});
