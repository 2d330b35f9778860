import { expect, test } from '@jest/globals';
import { DAY } from '../../src/rules/time.js';
import { useHookline } from '../support/harness.js';
import { copy, fill, follow, linkFor, press, see, useBrowser } from './browser.js';

const defaults = { format: 'raw', description: 'Moved in', eventTypes: ['orders/*'], channels: ['eu'] };
const hookline = useHookline({ env: { HOOKLINE_ENDPOINT_DEFAULTS: JSON.stringify(defaults) } });
const open = useBrowser();

test('a new endpoint takes the defaults, and an edit of its types keeps them', async () => {
  const org = await hookline.newOrg();
  const page = await open(`${await linkFor(org)}/new-endpoint`);
  await fill(page, 'URL', hookline.receiver.inbox().url);
  await press(page, 'Add endpoint');
  await see(page, 'of these types: orders/*');
  await press(page, 'I have stored the secret');
  await follow(page, 'Settings');
  await fill(page, 'Types or wildcards', 'orders/create, app:*');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  expect((await org.ok('GET', '/v1/webhooks')).webhooks).toMatchObject([
    { ...defaults, eventTypes: ['orders/create', 'app:*'] },
  ]);
});

test('a delivery shows the body that was sent, until its event is erased', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint();
  const event = await org.emit('orders/create', { note: 'é' }, { channels: ['eu'] });
  await org.delivery(webhook, event);
  await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, { format: 'envelope' });
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}`);
  await fill(page, 'Event type', 'orders/*');
  await press(page, 'Search');
  await follow(page, 'orders/create');
  expect(await copy(page, 'Request body')).toBe((await inbox.request()).text);
  const replay = page.getByRole('button', { name: 'Replay' });
  expect(await replay.count()).toBe(1);

  await org.ok('DELETE', `/v1/events/${event.id}`);
  await page.reload();
  await see(page, 'data has been erased');
  expect(await replay.count()).toBe(0);
  await follow(page, event.id);
  await see(page, 'Your server answered HTTP 200');
  await see(page, 'data has been erased');
});

test('a channel, a schedule, a pause and a cancellation are each named as the cause', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  await org.ok('POST', `/v1/webhooks/${webhook.id}/pause`, {});
  const emit = (more) => org.emit('orders/create', {}, more);
  const cancelled = await emit({});
  await org.ok('POST', `/v1/events/${cancelled.id}/cancel`, {});
  const causes = [
    [await emit({ channels: ['us'] }), 'none of the channels that this endpoint had'],
    [await emit({ channels: ['eu'], deliverAt: new Date(Date.now() + DAY) }), 'It is scheduled for'],
    [await emit({ channels: ['eu'] }), 'It waits while sending to this endpoint is paused'],
    [cancelled, 'has since been cancelled'],
  ];
  const link = await linkFor(org);
  const page = await open(`${link}/endpoints/${webhook.id}`);
  await see(page, /^Paused$/);
  await see(page, 'until the pause is lifted');
  for (const [event, cause] of causes) {
    await page.goto(`${link}/events/${event.id}`);
    await see(page, cause);
  }
  expect(await page.getByRole('button', { name: 'Send this event' }).count()).toBe(0);
});
