import { expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { DAY } from '../../src/rules/time.js';
import { useHookline } from '../support/harness.js';
import { copy, fill, follow, linkFor, press, see, useBrowser } from './browser.js';

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1m' } });
const open = useBrowser();

test('a customer adds an endpoint, watches it fail, fixes the receiver, replays and sees it delivered', async () => {
  await hookline.admin.ok('POST', '/v1/event-types', {
    name: 'invoice.paid',
    description: 'An invoice was paid.',
  });
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox(500);
  const page = await open(await linkFor(org));

  await see(page, 'No endpoints yet');
  await follow(page, 'Add endpoint');
  await fill(page, 'URL', ` ${inbox.url} `);
  await page.getByLabel('Only some events').check();
  await page.getByLabel('invoice.paid An invoice was paid.').check();
  await fill(page, 'Other types or wildcards', 'order.*, refund.created,');
  await page.getByRole('button', { name: 'Add endpoint' }).dblclick();
  const secret = await copy(page, 'Signing secret');
  await press(page, 'I have stored the secret');
  await see(page, 'No deliveries yet');
  const { webhooks } = await org.ok('GET', '/v1/webhooks');
  expect(webhooks).toMatchObject([
    { url: inbox.url, eventTypes: ['invoice.paid', 'order.*', 'refund.created'], keyId: org.keyId },
  ]);
  await page.goBack();
  await see(page, inbox.url);
  expect(await page.content()).not.toContain(secret);
  await page.goForward();

  const event = await org.emit('invoice.paid');
  await see(page, 'Deliveries are failing');
  await follow(page, 'invoice.paid');
  const { nextAttemptAt } = await org.attempted(webhooks[0], event);
  const dueAt = new Date(nextAttemptAt).toLocaleTimeString('en-US', { timeZone: 'Asia/Kolkata' });
  await see(page, new RegExp(`The next attempt is due .* ${dueAt.replace(/\s/, '.')}`));
  hookline.clock.advanceTo(nextAttemptAt);
  await see(page, 'This delivery failed');

  inbox.answer = 204;
  await press(page, 'Replay');
  await see(page, /^Delivered$/);
  expect(await page.locator('.attempts strong').allTextContents()).toEqual([
    'HTTP 204',
    'HTTP 500',
    'HTTP 500',
  ]);
  expect(inbox.ids).toEqual([event.id, event.id, event.id]);
  expect(new Webhook(secret).verify(inbox.requests[0].text, inbox.requests[0].headers)).toMatchObject({
    id: event.id,
  });

  await follow(page, 'Deliveries');
  await see(page, '33.3%');
  await page.getByRole('slider', { name: 'Attempts over time' }).waitFor();
  await press(page, '7 days');
  await page.locator('[role=slider][aria-valuemax="41"]').first().focus();
  await see(page, /M to .*M: 1 succeeded, 2 failed/);
  expect(
    (await page.locator('.chart .days').first().textContent())?.match(/Mon|Tue|Wed|Thu|Fri|Sat|Sun/g)?.length,
  ).toBeGreaterThan(5);
  await page.keyboard.press('ArrowLeft');
  await see(page, 'no attempts');

  inbox.answer = 500;
  await follow(page, 'invoice.paid');
  await press(page, 'Replay');
  hookline.clock.advanceTo((await org.attempted(webhooks[0], event, 4)).nextAttemptAt);
  await see(page, /^The replay failed and will not be retried/);
  await follow(page, event.id);
  await see(page, /The event did arrive on .* Then it was replayed/);
  await page.goBack();
  await page.goBack();
  await page.getByRole('table').getByText('Replay failed').waitFor();
});

test('a disabled endpoint says why, is enabled days later, and recovers what it missed', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint(410);
  const refused = await org.emit();
  const page = await open(`${await linkFor(org, { ttlSeconds: 604_800 })}/endpoints/${webhook.id}`);
  await see(page, 'Your server answered 410 Gone');
  const missed = await org.emitMany(3);
  hookline.clock.advance(3 * DAY);
  await page.clock.setSystemTime(hookline.clock.now());
  await org.drained(webhook);

  inbox.answer = ({ id }) => (id === missed[0] ? 503 : 200);
  await press(page, 'Enable endpoint');
  await page.locator('h1:focus').waitFor();
  await page.reload();
  await follow(page, 'Recover missed events');
  await press(page, 'Count events');
  await see(page, '4 events to send');
  expect(inbox.ids).toEqual([refused.id]);
  await press(page, 'Start recovery');
  await see(page, '3 of 4 arrived. 1 not arrived yet.');

  inbox.answer = 200;
  hookline.clock.advanceTo((await org.attempted(webhook, { id: missed[0] })).nextAttemptAt);
  await org.drained(webhook);
  await page.reload();
  await see(page, 'Recovery complete');
  expect(await page.locator('.figures > div').allTextContents()).toEqual([
    'Delivered4',
    'Pending0',
    'Failed0',
  ]);
  expect(inbox.ids.slice(1).sort()).toEqual([refused.id, missed[0], ...missed].sort());
});

test('an event that waits in order names the one in the way, which can be skipped', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox(({ text }) => (text.includes('bad') ? 500 : 200));
  const webhook = await org.register(inbox, { ordered: true });
  const bad = await org.emit('order.bad');
  await org.attempted(webhook, bad);
  const waiting = await org.emit('order.good');
  const page = await open(`${await linkFor(org)}/events/${waiting.id}`);
  await see(page, 'It waits for an earlier delivery');
  await follow(page, 'View the one in the way');
  await see(page, bad.id);
  await page.goBack();
  await press(page, 'Skip the one in the way');
  await see(page.getByRole('dialog'), bad.id);
  expect(inbox.ids).toEqual([bad.id]);
  await press(page, 'Skip delivery');
  await see(page, 'Your server answered HTTP 200');
  expect(inbox.ids).toEqual([bad.id, waiting.id]);
});

test('a console link enables and recovers through operations, and is offered no edit or test', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint(200, { disabled: true });
  const event = await org.emit();
  const { url } = await hookline.admin.newConsoleLink();
  const page = await open(`${url}/orgs/${org.orgId}/endpoints/${webhook.id}`);
  await press(page, 'Enable endpoint');
  await follow(page, 'Recover missed events');
  await press(page, 'Count events');
  await press(page, 'Start recovery');
  expect((await inbox.request()).id).toBe(event.id);

  await see(page, '1 of 1 arrived');
  await follow(page, 'Settings');
  await see(page, 'Endpoint ID');
  expect(await page.getByRole('button', { name: /^(Send test|Save|Disable|Delete)/ }).count()).toBe(0);
});

test('an endpoint is added by keyboard alone', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox();
  const page = await open(await linkFor(org));
  const keys = async (...names: string[]) => {
    for (const name of names) await page.keyboard.press(name);
  };

  await see(page, 'No endpoints yet');
  await page.locator('h1:focus').waitFor();
  await keys('Tab', 'Enter');
  await see(page, 'Events to send');
  await page.locator('h1:focus').waitFor();
  await keys('Tab');
  await page.keyboard.type(inbox.url);
  await keys('Enter');
  await page.locator('h1:focus', { hasText: 'Endpoint added' }).waitFor();
  await keys('Tab', 'Tab', 'Tab', 'Enter');
  await page.locator('h1:focus', { hasText: inbox.url }).waitFor();
  await keys('Tab', 'Tab', 'Enter');
  await see(page, 'Send a test event');
  await keys('Enter');
  await see(page, 'Your server answered HTTP 200');
  await keys('Escape');

  expect(await page.locator(':focus').textContent()).toBe('Send test');
  expect(inbox.requests.map(({ text }) => JSON.parse(text).type)).toEqual(['webhook.test']);
});
