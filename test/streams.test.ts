import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { connectGrpc } from './support/grpc.js';
import { useHookline } from './support/harness.js';
import { until } from './support/until.js';

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1ms' }, tuning: { stalledReaderMs: 500 } });

let grpc;
beforeAll(() => void (grpc = connectGrpc(hookline.grpcAddress)));
afterAll(() => grpc.close());

async function open(org, name, fields = {}) {
  const stream = grpc.stream(org.token, name, fields);
  return { ...stream, first: await stream.next() };
}

test('events stream to their own org, by type, as the bytes that an endpoint gets', async () => {
  const { org, inbox } = await hookline.newEndpoint(200, { eventTypes: ['invoice.*'] });
  const stream = await open(org, 'streamEvents', { eventTypes: ['invoice.*'] });
  await (await hookline.newOrg()).emit();
  await org.emit('user.created');
  const { id } = await org.emit('invoice.paid', { name: 'é' });
  const { event, envelope } = await stream.nextWith('event');
  stream.cancel();
  expect(event.id).toBe(id);
  expect(envelope).toEqual((await inbox.request()).body);
});

test('a stream resumes after its cursor, also in the middle of a batch', async () => {
  const org = await hookline.newOrg();
  const idle = await open(org, 'streamEvents');
  idle.cancel();
  const ids = await org.emitMany(3);

  let { cursor } = idle.first;
  for (const id of ids) {
    const stream = grpc.stream(org.token, 'streamEvents', { cursor });
    const message = await stream.nextWith('event');
    stream.cancel();
    expect(message.event.id).toBe(id);
    cursor = message.cursor;
  }
});

test('attempts stream one by one, for one endpoint if asked', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint(() => (inbox.requests.length === 1 ? 500 : 200));
  await org.register(hookline.receiver.inbox());
  const stream = await open(org, 'streamAttempts', { webhookId: webhook.id });
  const { id: eventId } = await org.emit();
  const delivery = { webhookId: webhook.id, eventId };
  expect(await stream.nextWith('attempt')).toMatchObject({
    delivery,
    attempt: { number: 1, statusCode: 500 },
  });
  expect(await stream.nextWith('attempt')).toMatchObject({
    delivery,
    attempt: { number: 2, statusCode: 200 },
  });
  stream.cancel();
});

test('an org’s attempts do not stream to one whose id begins the same', async () => {
  const keys = [];
  for (const id of ['shop', 'shop-2'])
    keys.push(await hookline.admin.newKey((await hookline.admin.ok('POST', '/v1/orgs', { id })).id));
  const stream = await open(keys[0], 'streamAttempts');
  const webhooks = [
    await keys[0].register(hookline.receiver.inbox()),
    await keys[1].register(hookline.receiver.inbox()),
  ];
  for (const index of [1, 0]) await keys[index].delivery(webhooks[index], await keys[index].emit());
  expect((await stream.nextWith('attempt')).delivery.webhookId).toBe(webhooks[0].id);
  stream.cancel();
});

test('a stream ends when its key lapses', async () => {
  const org = await hookline.newOrg();
  const stream = await open(org, 'streamEvents');
  await hookline.admin.delete(`/v1/keys/${org.keyId}`);
  await hookline.admin.ok('POST', '/v1/events', { orgId: org.orgId, type: 'a', data: {} });
  await expect(stream.nextWith('event')).rejects.toMatchObject({ code: 'unauthenticated' });
});

test.each(['nonsense', '82', '00'.repeat(40)])('the cursor %s is refused', async (cursor) => {
  await expect(open(await hookline.newOrg(), 'streamEvents', { cursor })).rejects.toMatchObject({
    details: [{ path: 'cursor' }],
  });
});

test('a reader that takes nothing is dropped', async () => {
  const org = await hookline.newOrg();
  const stream = await open(org, 'streamEvents');
  const events = Array(100).fill({ type: 'a', data: 'x'.repeat(50_000) });
  await org.ok('POST', '/v1/events/batch', { events });
  await until(() =>
    hookline.logLines.some((line) => line.includes('StreamEvents') && line.includes('overloaded')),
  );
  await expect(stream.nextWith('never')).rejects.toMatchObject({ code: 'overloaded' });
});
