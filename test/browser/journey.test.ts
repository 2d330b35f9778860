import { expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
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
  await see(page, '1 succeeded, 2 failed');
  await page.keyboard.press('ArrowLeft');
  await see(page, 'no attempts');
});

test('a disabled endpoint says why, is enabled, and recovers what it missed', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox(410);
  const webhook = await org.register(inbox);
  const refused = await org.emit();
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}`);
  await see(page, 'Your server answered 410 Gone');
  const { nextAttemptAt } = await org.attempted(webhook, refused);
  if (nextAttemptAt) hookline.clock.advanceTo(nextAttemptAt);
  await org.drained(webhook);
  const missed = await org.emitMany(3);

  inbox.answer = 200;
  await press(page, 'Enable endpoint');
  await follow(page, 'Recover missed events');
  await press(page, 'Start recovery');
  await see(page, 'Recovery complete');
  await page.reload();
  await see(page, 'Recovery complete');

  expect(await page.getByRole('progressbar').getAttribute('value')).toBe('1');
  expect((await page.locator('.figures > div').allTextContents()).slice(2)).toEqual([
    'Failed, now queued1',
    'Missed, now queued3',
  ]);
  await org.drained(webhook);
  expect(inbox.ids.slice(1).sort()).toEqual([refused.id, ...missed].sort());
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
  await keys('Tab', 'Enter');
  await see(page, 'Send a test event');
  await keys('Enter');
  await see(page, 'Your server answered HTTP 200');
  await keys('Escape');

  expect(await page.locator(':focus').textContent()).toBe('Send test');
  expect(inbox.requests).toHaveLength(1);
});
