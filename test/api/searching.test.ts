import { expect, test } from '@jest/globals';
import { expectInvalid, times } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';

const hookline = useHookline();

test('a search by type takes the wildcards of eventTypes, for events and deliveries', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  const types = [
    'invoice.paid',
    'invoice',
    'invoice.line.added',
    'invoices.paid',
    'invoice.paid',
    'order.paid',
  ];
  await org.ok('POST', '/v1/events/batch', { events: types.map((type) => ({ type, data: {} })) });
  const expected = {
    'invoice.*': ['invoice.paid', 'invoice.line.added', 'invoice.paid'],
    'invoice.line.*': ['invoice.line.added'],
    'refund.*': [],
    invoice: ['invoice'],
    '*': types.toReversed(),
  };
  for (const [pattern, found] of Object.entries(expected)) {
    const { events } = await org.ok('GET', `/v1/events?type=${pattern}`);
    const deliveries = await org.deliveries(webhook, `eventType=${pattern}`);
    expect([events.map(({ type }) => type), deliveries.map(({ eventType }) => eventType)]).toEqual([
      found,
      found,
    ]);
  }
  for (const pattern of ['invoice*', '*.paid']) {
    expectInvalid(await org.get(`/v1/events?type=${pattern}`), 'query.type');
    expectInvalid(
      await org.get(`/v1/webhooks/${webhook.id}/deliveries?eventType=${pattern}`),
      'query.eventType',
    );
  }
});

test.each([3, 201])('a wildcard that matches %d types is paged newest first', async (count) => {
  const org = await hookline.newOrg();
  const types = times(count, (n) => `shop.t${n}`);
  await org.ok('POST', '/v1/events/batch', {
    events: [...types, 'other'].map((type) => ({ type, data: {} })),
  });
  const first = await org.ok('GET', '/v1/events?type=shop.*&pageSize=2');
  const second = await org.ok('GET', `/v1/events?type=shop.*&pageSize=250&pageToken=${first.nextPageToken}`);
  expect([...first.events, ...second.events].map(({ type }) => type)).toEqual(types.toReversed());
});

test('a missing type is called missing', async () => {
  const org = await hookline.newOrg();
  const messageOf = ({ body }) => (body.results?.[0] ?? body).error.message;
  expect(messageOf(await org.post('/v1/events', { data: {} }))).toBe('body.type: is required');
  expect(messageOf(await org.post('/v1/events/batch', { events: [{ data: {} }] }))).toBe(
    'body.events[0].type: is required',
  );
  expect(messageOf(await hookline.admin.post('/v1/event-types', {}))).toBe('body.name: is required');
  expect(messageOf(await org.post('/v1/webhooks', {}))).toBe('body.url: is required');
});
