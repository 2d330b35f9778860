import { expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { useHookline } from '../support/harness.js';
import { until } from '../support/until.js';
import { copy, fill, follow, linkFor, press, see, useBrowser } from './browser.js';

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1d' } });
const open = useBrowser();

async function expectRows(page: Page, ids: string[]) {
  const shown = () => page.locator('.cell-id').allTextContents();
  await until(async () => String(await shown()) === String(ids), { timeoutMs: 15_000 }).catch(
    () => undefined,
  );
  expect(await shown()).toEqual(ids);
}

/** What a customer in the browser's time zone would enter for this time. */
const localMinute = (time: Date) =>
  time.toLocaleString('sv', { timeZone: 'Asia/Kolkata' }).replace(' ', 'T').slice(0, 16);

test('each search field narrows the deliveries, and a search survives reloading and each way back', async () => {
  const org = await hookline.newOrg();
  const webhook = await org.register(
    hookline.receiver.inbox(({ text }) => (text.includes('order') ? 503 : 200)),
  );
  const early = await org.emit('invoice.paid');
  await org.attempted(webhook, early);
  const between = localMinute(new Date(hookline.clock.now().getTime() + 300_000));
  hookline.clock.advance(600_000);
  const late = await org.emit('order.created');
  await org.attempted(webhook, late);
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}`);

  for (const [label, value, found] of [
    ['Event ID', ` ${early.id} `, early],
    ['Event type', 'order.created', late],
    ['Event type', 'invoice.*', early],
    ['Status code', '200', early],
    ['From', between, late],
    ['Until', between, early],
  ]) {
    await expectRows(page, [late.id, early.id]);
    await fill(page, label, value);
    await press(page, 'Search');
    await expectRows(page, [found.id]);
    if (label === 'Status code') await see(page, 'only with each delivery’s latest answer');
    await follow(page, 'Clear');
  }

  await expectRows(page, [late.id, early.id]);
  await page.getByLabel('Status', { exact: true }).selectOption('Pending');
  await press(page, 'Search');
  await expectRows(page, [late.id]);
  await follow(page, 'order.created');
  await see(page, 'Not delivered yet');
  await page.reload();
  await see(page, 'Not delivered yet');
  await page.goBack();
  await expectRows(page, [late.id]);
  await follow(page, 'order.created');
  await follow(page, 'Deliveries');
  await expectRows(page, [late.id]);
  expect(await page.getByLabel('Status', { exact: true }).inputValue()).toBe('pending');

  for (const label of ['From', 'Until']) await fill(page, label, between);
  await press(page, 'Search');
  await see(page, 'This time range is empty');

  await fill(page, 'Status code', '5xx');
  await press(page, 'Search');
  await page.getByLabel('Status code').and(page.locator('[aria-invalid=true]')).waitFor();
  expect(await page.locator('main').textContent()).not.toContain('statusCode');
});

test('events are searched by wildcard, and text that is no type is refused at its field', async () => {
  const org = await hookline.newOrg();
  const [invoice] = [await org.emit('invoice.paid'), await org.emit('order.created')];
  const page = await open(`${await linkFor(org)}/events?eventType=invoice.*`);
  await expectRows(page, [invoice.id]);
  await fill(page, 'Event type', 'invoice*');
  await press(page, 'Search');
  await page.getByLabel('Event type').and(page.locator('[aria-invalid=true]')).waitFor();
  expect(await page.content()).not.toContain('query.type');
});

test("a test's id leads to the body that was sent, and to no recovery", async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint();
  const { eventId } = await org.ok('POST', `/v1/webhooks/${webhook.id}/test`, { eventType: 'a.b' });
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}?eventId=${eventId}`);
  await see(page, 'This was a test');
  await follow(page, 'a.b');
  expect(await copy(page, 'Event')).toBe((await inbox.request()).text);
  expect(await page.content()).not.toContain('Not sent');
});

test('long lists come in pages', async () => {
  const org = await hookline.newOrg();
  const webhook = await org.register(hookline.receiver.inbox());
  const ids = (await org.emitMany(30)).reverse();
  for (const path of [`endpoints/${webhook.id}`, 'events']) {
    const page = await open(`${await linkFor(org)}/${path}`);
    await expectRows(page, ids.slice(0, 25));
    await follow(page, 'Older');
    await expectRows(page, ids.slice(25));
    await page.locator('.card:focus, .card h2:focus').waitFor();
    await follow(page, 'Newest');
    await expectRows(page, ids.slice(0, 25));
    await page.goBack();
    await follow(page, 'Newer');
    await expectRows(page, ids.slice(0, 25));

    const row = page.locator('tr', { hasText: ids[24] });
    await row.getByRole('link').click();
    await see(page, 'Payload');
    await page.goBack();
    await row.locator('a:focus').waitFor();
    expect(await page.evaluate(() => scrollY)).toBeGreaterThan(0);
  }
});

test('a long list of endpoints comes in parts, and can be searched', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox();
  for (let n = 0; n < 26; n++) await org.register(inbox, { disabled: true, description: `Shop ${n}.` });
  const page = await open(await linkFor(org));
  await see(page, 'Shop 25.');
  expect(await page.locator('.endpoint').count()).toBe(25);
  await fill(page, 'Find an endpoint', 'shop 0.');
  await see(page, 'Shop 0.');
  await fill(page, 'Find an endpoint', '');
  await press(page, 'Show more (1 left)');
  await see(page, 'Shop 0.');
});

test('an event gives the one recorded reason for each endpoint, and can be sent to one that missed it', async () => {
  const org = await hookline.newOrg();
  const register = (settings = {}) => org.register(hookline.receiver.inbox(), settings);
  const delivered = await register({ eventTypes: ['invoice.*'] });
  const unsubscribed = await register({ eventTypes: ['order.*'] });
  const filteredInbox = hookline.receiver.inbox();
  const filtered = await org.register(filteredInbox, { filter: { amount: { gte: 100 } } });
  const disabled = await register({ disabled: true });
  await org.emit('order.created', { amount: 2 });
  const event = await org.emit('invoice.paid', { amount: 1 });
  await org.delivery(delivered, event);
  await org.ok('PATCH', `/v1/webhooks/${unsubscribed.id}`, { eventTypes: [] });
  const late = await register();
  hookline.clock.advance(600_000);
  const page = await open(await linkFor(org));

  await follow(page, 'Events');
  await follow(page, 'invoice.paid');
  const row = ({ url }) => page.getByRole('listitem').filter({ has: page.getByText(url, { exact: true }) });
  const outcomeAt = (webhook) => row(webhook).locator('.outcome').textContent();
  expect(await outcomeAt(delivered)).toContain('Your server answered HTTP 200');
  expect(await outcomeAt(unsubscribed)).toContain('was not subscribed to invoice.paid');
  expect(await outcomeAt(filtered)).toContain('did not pass this endpoint’s filter on amount.');
  expect(await outcomeAt(disabled)).toMatch(/was disabled at the time.*while the endpoint is disabled.$/);
  expect(await outcomeAt(late)).toContain('was added after the event');

  await row(filtered).getByRole('button', { name: 'Send this event' }).click();
  await row(filtered).getByText('Your server answered HTTP 200').waitFor();
  expect(filteredInbox.ids).toEqual([event.id]);

  // The delivery is ten minutes younger than its event.
  await follow(page, filtered.url);
  const listed = Date.parse((await page.locator('.cell-time time').getAttribute('datetime'))!);
  await fill(page, 'From', localMinute(new Date(listed)));
  await fill(page, 'Until', localMinute(new Date(listed + 60_000)));
  const searched = page.waitForResponse(/deliveries.*until=/);
  await press(page, 'Search');
  expect((await (await searched).json()).deliveries).toMatchObject([{ eventId: event.id }]);

  await follow(page, 'Events');
  await follow(page, 'invoice.paid');
  await follow(page, late.url);
  await fill(page, 'Event ID', 'evt_unknown');
  await press(page, 'Search');
  await see(page, 'No event has this ID');
  await fill(page, 'Event ID', event.id);
  await press(page, 'Search');
  await press(page, 'Send this event');
  await expectRows(page, [event.id]);
});

test('the hour that is repeated when clocks go back is told apart, in a search and on the page', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  const [first, second] = ['2025-11-02T05:30:00.000Z', '2025-11-02T06:30:00.000Z'];
  const endpoint = `${await linkFor(org)}/endpoints/${webhook.id}`;
  const page = await open(`${endpoint}?until=${second}`, { timezoneId: 'America/New_York' });
  await fill(page, 'From', '2025-11-02T01:30');
  async function search() {
    const [request] = await Promise.all([page.waitForRequest(/deliveries.*since=/), press(page, 'Search')]);
    return new URL(request.url()).searchParams;
  }
  expect(Object.fromEntries(await search())).toMatchObject({ since: first, until: second });
  await page.getByLabel('From: this time occurs twice').selectOption(second);
  await fill(page, 'Until', '');
  await press(page, 'Search');
  await page.waitForURL(({ hash }) => hash.endsWith(`?since=${encodeURIComponent(second)}`));

  const { id } = await org.operate('resend', { webhookId: webhook.id, since: first, until: second });
  await page.goto(`${endpoint}/recover?recovery=${id}`);
  await see(page, /1:30.AM EDT to .*1:30.AM EST/);
});
