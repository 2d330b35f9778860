import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { refusal } from '../client/scripted-server.js';
import { eventsOf, eventually, numbersOf, portOf, range, type useRelays } from '../relay/rig.js';
import { startTcpProxy } from '../support/tcp-proxy.js';
import { deferred } from '../support/until.js';

/** A queue that keeps order, and its set-aside queue. */
export interface TestQueue {
  uri: string;
  args: string[];
  env: Record<string, string>;
  /** In order, and each under an id of its own. */
  send(bodies: (string | Buffer)[]): Promise<void>;
  /** With those that a relay holds. */
  count(): Promise<number>;
  /** Without them. */
  countWaiting(): Promise<number>;
}

type Relays = ReturnType<typeof useRelays>;

/** Messages whose data is just their number. */
export const messagesOf = ({ orgId }: { orgId: string }, numbers: number[]) =>
  numbers.map((data) => JSON.stringify({ orgId, type: 'invoice.paid', data }));

export const drained = (queue: TestQueue, left = 0) => eventually(async () => (await queue.count()) === left);

export function queueCommands({ startRelay, command }: Relays) {
  const run = (queue: TestQueue, ...args: string[]) =>
    command(queue, ['relay', ...args, ...queue.args], queue.env);
  async function relayFrom(queue: TestQueue, env = {}) {
    const relay = await startRelay(queue, { ...queue.env, ...env }, ['relay', ...queue.args]);
    return {
      ...relay,
      logs: (text: string) => eventually(() => relay.output().replaceAll('\\"', '"').includes(text)),
      answers: (status: number) => eventually(async () => (await relay.status('/readyz')) === status),
    };
  }
  async function listSetAside(queue: TestQueue) {
    const { code, output } = await run(queue, 'set-aside', '--json');
    expect([code, output]).toEqual([0, expect.stringMatching(/^(\{.*\n)*$/)]);
    return output.match(/^\{.*/gm)?.map((line) => JSON.parse(line)) ?? [];
  }
  return { run, relayFrom, listSetAside };
}

/** What holds for every kind of queue. */
export function testQueueSource(
  relays: Relays,
  newQueue: () => Promise<TestQueue>,
  { takesBytes = false } = {},
) {
  const { hookline, through, closeLater } = relays;
  const { run, relayFrom, listSetAside } = queueCommands(relays);

  test.concurrent(
    'loses, doubles and reorders nothing when a relay is killed and two others compete',
    async () => {
      const [queue, a, b] = await Promise.all([newQueue(), hookline.newOrg(), hookline.newOrg()]);
      await queue.send(range(30).flatMap((n) => [...messagesOf(a, [n]), ...messagesOf(b, [n])]));
      const stored = deferred();
      const neverAnswered = await through(async (batch, forward) => {
        await forward(batch);
        stored.resolve();
        return new Promise(() => undefined);
      });
      const doomed = await relayFrom(queue, neverAnswered);
      await stored.promise;
      const spares = await Promise.all([relayFrom(queue), relayFrom(queue)]);
      await Promise.all(spares.map((relay) => relay.answers(200)));
      expect(await queue.count()).toBe(60);
      await doomed.kill();

      await queue.send(messagesOf(a, range(45, 30)));
      await drained(queue);
      expect(await spares[0].stop()).toBe(0);
      await queue.send(messagesOf(b, [30]));
      await drained(queue);
      expect([await numbersOf(a), await numbersOf(b)]).toEqual([range(75), range(31)]);
      await spares[1].kill();
    },
  );

  test.concurrent('passes data on byte for byte, with every field of an emit', async () => {
    const [queue, { org, inbox }, numbered] = await Promise.all([
      newQueue(),
      hookline.newEndpoint({ format: 'raw' }),
      hookline.newOrg('9007199254740993'),
    ]);
    const data = '{ "z": 1152921506151679042,\r\n  "a": [1.10, 1e400], "é": "\\u00e9😀" }';
    const deliverAt = new Date(Date.now() + 3_600_000).toISOString();
    const own = { idempotencyKey: 'own', deliverAt, channels: ['eu'], tags: ['order:1'], orderingKey: 'é 1' };
    const full = JSON.stringify({
      ...own,
      orgId: org.orgId,
      type: 'a.b',
      timestamp: '2026-03-01T11:30:00.120+02:00',
      data: '{}',
    });
    await queue.send([
      `\uFEFF{"data": ${data} ,\r\n "type": "a.b", "orgId": "${org.orgId}", "idempotencyKey": null, "tags": null}\r\n`,
      full,
      full,
      '{"orgId": 9007199254740993, "type": "a.b", "data": null, "idempotencyKey": 9007199254740995}',
    ]);
    const relay = await relayFrom(queue);
    await drained(queue);
    expect((await eventually(() => inbox.requests[0])).text).toBe(data);
    expect(await eventsOf(org)).toMatchObject([
      { idempotencyKey: expect.stringMatching(/^[\da-f-]{36}$/) },
      { ...own, timestamp: '2026-03-01T09:30:00.120Z', data: '{}' },
    ]);
    expect(await eventsOf(numbered)).toMatchObject([{ idempotencyKey: '9007199254740995', data: null }]);
    await eventually(async () => (await relay.metric('rows_total{result="emitted"}')) === 4);
    expect(await relay.stop()).toBe(0);
    for (const line of relay.output().trim().split('\n')) expect(line).toMatch(/^\{"level":(30|"info")/);
  });

  test.concurrent(
    'sets wrong messages aside with their causes, and requeues them under their keys',
    async () => {
      const [queue, org] = await Promise.all([newQueue(), hookline.newOrg()]);
      const emit = (fields = {}) =>
        JSON.stringify({ orgId: org.orgId, type: 'a.b', data: 'confidential', ...fields });
      const laterOrg = `later-${org.orgId}`;
      const bytes: [string | Buffer, RegExp][] = [
        [Buffer.from(emit({ data: 'é' }), 'latin1'), /not UTF-8/],
        [Buffer.from(`\uFEFF${emit()}`, 'utf16le'), /not UTF-8/],
        [gzipSync(emit()), /neither compressed/],
        ['', /Not valid JSON/],
        [emit({ data: 'x'.repeat(2 ** 20) }), /^too_large: data must be at most 1 MiB/],
        [emit({ data: 'x'.repeat(3 * 2 ** 20) }), /^too_large: The message has \d+ bytes/],
      ];
      const cases: typeof bytes = [
        [emit({ orgId: laterOrg }), /^not_found: No such org/],
        ['confidential', /Not valid JSON at line 1/],
        [emit().replace('"confidential"', 'NaN'), /Not valid JSON/],
        [`[${emit()}]`, /must be one JSON object/],
        [JSON.stringify({ Type: 'Notification', TopicArn: 'arn', Message: emit() }), /raw message delivery/],
        [emit({ payload: 1 }), /no field "payload"/],
        [emit().replace('{', '{"__proto__": {},'), /no field "__proto__"/],
        [emit().replace('{', '{"data": 1,'), /has "data" twice/],
        [emit({ orgId: undefined }), /orgId is missing/],
        [emit({ data: undefined }), /data is missing/],
        [emit({ type: 'not a type' }), /^validation_failed: .*type/],
        [emit({ timestamp: 1772357400 }), /timestamp must be .* ISO 8601/],
        [emit({ idempotencyKey: 'taken', data: 1 }), /^idempotency_conflict/],
        ...(takesBytes ? bytes : []),
      ];
      await queue.send([emit({ idempotencyKey: 'taken', data: 0 })]);
      const relay = await relayFrom(queue);
      await drained(queue);
      await queue.send([...cases.map(([body]) => body), ...messagesOf(org, [1])]);
      await drained(queue);
      expect(await numbersOf(org)).toEqual([0, 1]);
      await eventually(async () => (await relay.metric('set_aside_rows')) === cases.length);
      const listed = await listSetAside(queue);
      const reasons = cases.map(([, reason]) => expect.stringMatching(reason));
      expect(listed.map(({ reason }) => reason)).toEqual(expect.arrayContaining(reasons));
      const { id, setAsideAt } = listed.find(({ orgId }) => orgId === laterOrg);
      expect(new Date(setAsideAt).getTime()).toBeLessThan(Date.now());

      const later = await hookline.newOrg(laterOrg);
      expect(await run(queue, 'requeue', id, 'unknown')).toEqual({
        code: 1,
        output: expect.stringMatching(
          /(?=.*Queued 1 message again)(?=.*1 id names no message that is set aside)/s,
        ),
      });
      await drained(queue);
      expect(await eventsOf(later)).toMatchObject([{ idempotencyKey: id }]);

      const left = listed.map((each) => each.id).filter((each) => each !== id);
      expect(await run(queue, 'requeue', '--all')).toEqual({
        code: 0,
        output: `Queued ${left.length} messages again.\n`,
      });
      await drained(queue);
      expect((await listSetAside(queue)).map((each) => each.id).sort()).toEqual(left.sort());
      expect(await relay.metric('rows_total{result="set_aside"}')).toBe(cases.length + left.length);
      expect(await relay.stop()).toBe(0);
      expect(relay.output()).not.toContain('confidential');
    },
  );

  test.concurrent('holds an org back in order, and gives its messages back at a stop', async () => {
    const [queue, held, free] = await Promise.all([newQueue(), hookline.newOrg(), hookline.newOrg()]);
    const meddled = await through(async (batch, forward) => {
      if (batch.events.some(({ orgId }) => orgId === held.orgId)) throw refusal('overloaded');
      return forward(batch);
    });
    await queue.send([...messagesOf(held, range(5)), ...messagesOf(free, [0])]);
    const relay = await relayFrom(queue, meddled);
    await drained(queue, 5);
    await relay.logs('Messages are held back');
    expect([
      await numbersOf(free),
      await relay.metric('held_back_orgs'),
      await relay.metric('active'),
    ]).toEqual([[0], 1, 1]);
    await eventually(async () => (await relay.metric('lag_seconds')) > 0);
    expect(await relay.stop()).toBe(0);

    const next = await relayFrom(queue);
    await drained(queue);
    expect(await numbersOf(held)).toEqual(range(5));
    await eventually(async () => (await next.metric('lag_seconds')) === 0);
    await next.kill();
  });

  test.concurrent('gives its messages back while Hookline is down, and outlasts that', async () => {
    const [queue, org] = await Promise.all([newQueue(), hookline.newOrg()]);
    const toHookline = closeLater(await startTcpProxy(portOf(hookline.grpcAddress)));
    const relay = await relayFrom(queue, { HOOKLINE_ADDRESS: `127.0.0.1:${toHookline.port}` });
    await relay.answers(200);
    await toHookline.close();
    await queue.send(messagesOf(org, range(5)));
    await relay.answers(503);
    await eventually(async () => (await relay.metric('active')) === 0 && (await queue.countWaiting()) === 5);
    await eventually(async () => (await relay.metric('lag_seconds')) > 0);
    expect(await relay.status('/healthz')).toBe(200);

    await toHookline.restore();
    await drained(queue);
    expect(await numbersOf(org)).toEqual(range(5));
    await relay.kill();
  });
}
