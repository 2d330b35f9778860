import { afterEach, expect, jest, test } from '@jest/globals';
import { built } from '../support/built.js';
import { expectError, expectInvalid, times } from '../support/expectations.js';
import { startHookline, useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';
import { deferred, until } from '../support/until.js';

const { ThreadPool } = await built('sandbox/thread-pool.js');

afterEach(() => void jest.restoreAllMocks());

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1h' } });

const returning = (result) => `function transform(event) {\n  return ${result};\n}`;

test.concurrent('a script that could never work is refused when it is saved', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint();
  for (const [transform, cause] of [
    [returning('{ body: event'), /line \d: SyntaxError/],
    ['export function transform() {}', /line 1: SyntaxError/],
    ['function handler() {}', /must define a function transform/],
    ['for (;;);', /more than 100 ms/],
    [`// ${'x'.repeat(65_536)}`, /65536/],
  ]) {
    for (const answer of [
      await org.post('/v1/webhooks', { url: inbox.url, transform }),
      await org.patch(`/v1/webhooks/${webhook.id}`, { transform }),
    ]) {
      expectInvalid(answer, 'body.transform');
      expect(answer.body.error.message).toMatch(cause);
    }
  }
  expectInvalid(
    await org.patch(`/v1/webhooks/${webhook.id}`, { format: 'raw', transform: returning('{}') }),
    'body.format',
  );
  expect((await org.ok('GET', '/v1/webhooks')).webhooks.map(({ transform }) => transform)).toEqual([
    undefined,
  ]);
});

test.concurrent(
  'a script changes neither the URL nor a stored header nor auth, and can be removed',
  async () => {
    const elsewhere = hookline.receiver.inbox();
    const headers = '{ "x-KEY": "script", Authorization: "script", "X-Type": event.type }';
    const { org, inbox, webhook } = await hookline.newEndpoint(200, {
      transform: `\ufeff${returning(`{ body: {}, url: "${elsewhere.url}", headers: ${headers} }`).replaceAll('\n', '\r\n')}`,
      headers: { 'X-Key': 'stored' },
      auth: { basic: { username: 'shop', password: 'pass:wörd' } },
    });
    await org.emit('a');
    expect((await inbox.request()).headers).toMatchObject({
      'x-key': 'stored',
      authorization: `Basic ${Buffer.from('shop:pass:wörd').toString('base64')}`,
      'x-type': 'a',
      'content-type': 'application/json',
    });
    await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, { transform: null });
    const event = await org.emit('a');
    expect(JSON.parse((await inbox.request(2)).text).id).toBe(event.id);
    expect(elsewhere.requests).toEqual([]);
  },
);

test.concurrent(
  'a header that a custom header could not be fails the attempt, and nothing is sent',
  async () => {
    const { org, inbox, webhook } = await hookline.newEndpoint(200, {
      transform: returning('{ body: {}, headers: event.data }'),
      signatures: ['svix'],
      customSignature: { header: 'X-Sig' },
    });
    const names = [
      'Host',
      'Content-Length',
      'Transfer-Encoding',
      'Webhook-Id',
      'Svix-Signature',
      'x-sig',
      'a b',
    ];
    const refused = [
      ...names.map((name) => ({ [name]: '1' })),
      { A: 'b\r\nC: d' },
      { 'Content-Type': 'a\nb' },
    ];
    for (const headers of refused) {
      const { attempts } = await org.attempted(webhook, await org.emit('a', headers));
      expect(attempts[0].error).toContain(`its header "${Object.keys(headers)[0]}" was refused`);
    }
    expect(inbox.requests).toEqual([]);
  },
);

test.concurrent('a retry runs the script as it is then, and a test says why it fails', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint(200, { transform: returning('event.a.b') });
  const path = `/v1/webhooks/${webhook.id}`;
  const event = await org.emit();
  const { id } = await org.attempted(webhook, event);
  expect(await org.ok('POST', `${path}/test`)).toMatchObject({
    success: false,
    error: expect.stringContaining('line 2: TypeError'),
  });
  await org.ok('PATCH', path, { transform: returning('{ body: "mended" }') });
  await org.ok('POST', `/v1/deliveries/${id}/retry`);
  expect((await inbox.request()).text).toBe('mended');
});

test.concurrent("a preview runs on a type's example or on the org's own event", async () => {
  const [org, other] = [await hookline.newOrg(), await hookline.newOrg()];
  await hookline.admin.ok('POST', '/v1/event-types', { name: 'previewed', example: { total: 7 } });
  const { id: eventId } = await org.emit('a', { total: 8 });
  const transform = returning('{ body: event.data, headers: { "X-Type": event.type } }');
  const preview = (request, caller = org) => caller.post('/v1/transforms/preview', { transform, ...request });
  expect((await preview({ eventType: 'previewed' })).body).toEqual({
    body: '{"total":7}',
    headers: { 'X-Type': 'previewed' },
  });
  expect((await preview({ eventId })).body.body).toBe('{"total":8}');
  expect((await preview({ eventId, thin: true })).body.body).toBe('{}');
  expect((await preview({ eventId, transform: returning('(') })).body).toEqual({
    headers: {},
    error: expect.stringContaining('line 2: SyntaxError'),
  });
  expectError(await preview({ eventId }, other), 404, 'not_found');
  for (const request of [{}, { eventId, eventType: 'a' }])
    expectInvalid(await preview(request), 'body.eventType');
  await org.ok('DELETE', `/v1/events/${eventId}`);
  expectError(await preview({ eventId }), 409, 'event_cancelled');
});

test.concurrent('a script gets its context in a delivery, a pull, a test and a preview', async () => {
  const transform = 'function transform(event, { orgId, dataJson }) { return { body: orgId + dataJson } }';
  const { org, inbox, webhook } = await hookline.newEndpoint(200, { transform });
  const { consumer } = await org.registerPull({ transform, thin: true });
  const data = '{ "é😀": 20.00,\n"id": 1152921506151679042 }';
  const { event } = await org.ok('POST', '/v1/events', `{"type":"a","data":${data}}`);
  expect((await inbox.request()).text).toBe(org.orgId + data);
  expect((await until(async () => (await consumer.pull())[0])).body).toBe(`${org.orgId}{}`);
  await org.ok('POST', `/v1/webhooks/${webhook.id}/test`);
  expect((await inbox.request(2)).text).toBe(`${org.orgId}{}`);
  const preview = await org.ok('POST', '/v1/transforms/preview', { transform, eventId: event.id });
  expect(preview.body).toBe(org.orgId + data);
});

test('the waiting scripts of an org that is deleted are dropped', async () => {
  const org = await hookline.newOrg();
  const settings = { transform: 'function transform() { for (;;); }' };
  await Promise.all(times(5, () => org.register(hookline.receiver.inbox(), settings)));
  const runs = jest.spyOn(ThreadPool.prototype, 'run');
  await org.emitMany(16);
  await poll(() => runs.mock.calls.length).toBeGreaterThan(0);
  await hookline.admin.ok('DELETE', `/v1/orgs/${org.orgId}`);
  const outcomes = await Promise.all(runs.mock.results.map(({ value }) => value));
  runs.mockRestore();
  expect(outcomes.at(-1)).toEqual({ failure: 'skipped' });
});

test("an org's open previews are limited", async () => {
  const org = await hookline.newOrg();
  const request = { transform: 'const transform = () => ({ body: 1 })', eventType: 'a' };
  // No script runs until one preview is answered, so the others stay open however slowly the calls arrive.
  const [oneAnswered, { run }] = [deferred(), ThreadPool.prototype];
  const runs = jest.spyOn(ThreadPool.prototype, 'run').mockImplementation(async function (...args) {
    await oneAnswered.promise;
    return run.apply(this, args);
  });
  const calls = times(20, () => org.post('/v1/transforms/preview', request));
  const first = await Promise.race(calls).finally(oneAnswered.resolve);
  const answers = await Promise.all(calls).finally(() => runs.mockRestore());
  expect(first.body.error.code).toBe('overloaded');
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200, 429]));
});

test.concurrent('successCodes count as delivered, and a redirect is still not followed', async () => {
  const elsewhere = hookline.receiver.inbox();
  const answer = ({ text }, response) =>
    void response.writeHead(JSON.parse(text).data, { location: elsewhere.url }).end();
  const { org, webhook } = await hookline.newEndpoint(answer, { successCodes: [307, 409] });
  for (const [code, status] of [
    [307, 'delivered'],
    [409, 'delivered'],
    [204, 'delivered'],
    [302, 'pending'],
  ])
    expect(await org.attempted(webhook, await org.emit('a', code))).toMatchObject({
      status,
      lastStatusCode: code,
    });
  expect(elsewhere.requests).toEqual([]);
  for (const code of [299, 410])
    expectInvalid(
      await org.patch(`/v1/webhooks/${webhook.id}`, { successCodes: [code] }),
      'body.successCodes[0]',
    );
});

test('a default transform that could never work stops the start', async () => {
  const env = { HOOKLINE_ENDPOINT_DEFAULTS: '{"transform": "("}' };
  await expect(startHookline({ uri: hookline.uri, env })).rejects.toThrow(
    /HOOKLINE_ENDPOINT_DEFAULTS.*SyntaxError/,
  );
});

test.concurrent('a failure names the right line, or none', async () => {
  const org = await hookline.newOrg();
  for (const [statement, start] of [
    ['return { body: { a, nope } };', ' on line 4: ReferenceError'],
    ['return { body: { nope } };\n nope();', ': ReferenceError'],
    ['nope();\n nope();', ' on line 4: ReferenceError'],
    ['const { x } = event.no;', ': TypeError'],
    ['const [x] = event.no;', ': TypeError'],
    ['const [x] = 5;', ': TypeError'],
    ['a = 2;', ': TypeError'],
    ['event.no.such;', ' on line 4: TypeError'],
  ]) {
    const transform = `function transform(event) {\n const a = String(event.id);\n\n ${statement}\n return {};\n}`;
    const { error } = await org.ok('POST', '/v1/transforms/preview', { transform, eventType: 'a' });
    expect([statement, error]).toEqual([statement, expect.stringContaining(`The transform failed${start}`)]);
  }
});
