import { expect, test } from '@jest/globals';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { until } from '../support/until.js';
import { copy, fill, follow, linkFor, press, refresh, screenshot, see, useBrowser } from './browser.js';

const hookline = useHookline();
const open = useBrowser();

test.each([
  ['long numbers and key order', '{"b":1152921506151679042,"a":1.10,"10":0,"2":0}', {}],
  ['whitespace, escapes and odd keys', ' { "data": "\\u00e9 é 🎉",\n\t"__proto__": [ ] }\n', {}],
  ['a thin endpoint', '{"id":1}', { thin: true }],
])('the payload is shown and copied as it was sent: %s', async (_, data, settings) => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox();
  const webhook = await org.register(inbox, settings);
  const grpc = connectGrpc(hookline.grpcAddress);
  const { event } = await grpc
    .call(org.token, 'emitEvent', {
      type: 'data',
      timestamp: new Date('2026-01-01'),
      payload: { $case: 'dataJson', value: data },
    })
    .finally(grpc.close);
  const { id } = await org.delivery(webhook, event);
  const { text, body } = await inbox.request();
  const page = await open(`${await linkFor(org)}/deliveries/${id}`);
  const shown = () => page.getByRole('group', { name: 'Request body' }).textContent();

  expect(await shown()).toBe(text);
  expect(await copy(page, 'Request body')).toBe(text);
  await see(page, `${body.length} bytes`);
  await press(page, 'Indented');
  await see(page, '"type": "data"');
  expect((await shown())?.replace(/\s/g, '')).toBe(text.replace(/\s/g, ''));
});

test('a payload of the largest size is shown whole', async () => {
  const org = await hookline.newOrg();
  const data = Array.from({ length: 140_000 }, (_, index) => 100_000 + index);
  const event = await org.emit('report.ready', data);
  const page = await open(`${await linkFor(org)}/events/${event.id}`);
  const shown = await page.getByRole('group', { name: 'Event' }).textContent();
  expect(shown?.endsWith(`"data":${JSON.stringify(data)}}`)).toBe(true);
});

test('markup in every user-supplied field stays text', async () => {
  const markup = (field: string) => `<img/src=x/onerror=alert(1)><marquee>${field}</marquee>&amp;`;
  const { id: orgId } = await hookline.admin.ok('POST', '/v1/orgs', { name: markup('org') });
  await hookline.admin.ok('POST', '/v1/event-types', { name: 'note.added', description: markup('catalog') });
  const org = await hookline.admin.newKey(orgId);
  const url = `${hookline.receiver.inbox(500).url}?q=${markup('url')}`;
  const webhook = await org.register(
    { url },
    {
      description: markup('description'),
      eventTypes: ['note.added'],
      filter: { note: { prefix: markup('filter') } },
      headers: { "X-&lt'": markup('header') },
      contactEmail: "&lt'@example.com",
    },
  );
  const event = await org.emit('note.added', { note: markup('filter'), [markup('key')]: markup('value') });
  const delivery = await org.attempted(webhook, event);
  const page = await open(await linkFor(org));
  async function expectText(...texts: string[]) {
    for (const text of texts) await see(page, text);
    expect(await page.locator('img, marquee').count()).toBe(0);
  }

  await expectText(markup('org'), url, markup('description'));
  await follow(page, url);
  await expectText('Health', url, markup('description'));
  await fill(page, 'Event ID', markup('search'));
  await press(page, 'Search');
  await expectText('No event has this ID');
  await follow(page, 'Settings');
  await expectText(markup('catalog'), "X-&lt'");
  expect(await page.getByLabel('Filter', { exact: true }).inputValue()).toContain(markup('filter'));
  await fill(page, 'Other types or wildcards', markup('type').slice(0, -5));
  await press(page, 'Save changes');
  await expectText(markup('type').slice(0, -5));
  await follow(page, 'History');
  await page.locator('.entries summary').click();
  await expectText(markup('filter'), "X-&lt': hidden");
  await follow(page, 'Activity');
  await expectText('Endpoint added', url);
  await follow(page, 'Catalog');
  await expectText('What each type', markup('catalog'));
  await follow(page, 'note.added');
  await expectText('Fields', markup('catalog'));
  await follow(page, 'Events');
  await see(page, event.id);
  await follow(page, 'note.added');
  await expectText(url, markup('key'), markup('value'));

  // No receiver can put words into an attempt's error, so they are added on the way.
  await page.route(`**/v1/deliveries/${delivery.id}`, (route) => {
    const attempts = [{ ...delivery.attempts[0], statusCode: undefined, error: markup('attempt') }];
    return route.fulfill({ json: { ...delivery, lastError: markup('error'), attempts } });
  });
  await follow(page, 'View delivery');
  await expectText(markup('attempt'), markup('error'), url, markup('value'));

  await page.goto(`${await linkFor(org, { readOnly: true })}/endpoints/${webhook.id}/settings`);
  await expectText("&lt'@example.com", url.split('?')[0], markup('filter'));
  expect(await page.content()).not.toContain('?q=');
});

test('a delivery shows the body that was sent after thin is switched, and says why it cannot show a transformed one', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint();
  async function deliverThenChange(settings: object) {
    const { id } = await org.delivery(webhook, await org.emit('invoice.paid', { id: 1 }));
    await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, settings);
    return id;
  }
  const full = await deliverThenChange({ transform: 'function transform() { return { body: "made" }; }' });
  const transformed = await deliverThenChange({ transform: '', thin: true });
  const link = await linkFor(org);

  const page = await open(`${link}/deliveries/${full}`);
  expect(await copy(page, 'Request body')).toBe(inbox.requests[0].text);
  await page.goto(`${link}/deliveries/${transformed}`);
  await see(page, 'The body that a transform makes is not stored');
  expect(await page.getByRole('group', { name: 'Request body' }).count()).toBe(0);
});

test('an answer that counted as delivered is shown so, also once it no longer would', async () => {
  const { org, webhook } = await hookline.newEndpoint(409, { successCodes: [409] });
  const { id } = await org.delivery(webhook, await org.emit());
  await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, { successCodes: [] });
  const page = await open(`${await linkFor(org)}/deliveries/${id}`);
  await see(page, 'HTTP 409');
  expect(await page.locator('.attempts .mark').getAttribute('aria-label')).toBe('Succeeded');
});

test('a pull endpoint has a name, and its messages are pulled and acknowledged, not answered', async () => {
  const org = await hookline.newOrg();
  const { webhook, consumer } = await org.registerPull();
  const event = await org.emit();
  const link = await linkFor(org);
  const page = await open(`${link}/events/${event.id}`);
  const pull = () => until(async () => (await consumer.pull({ waitSeconds: 1 }))[0]);

  await see(page, 'It waits to be pulled');
  const message = await pull();
  await refresh(page);
  await see(page, 'It has been pulled, and is not acknowledged yet.');
  await consumer.ack([message]);
  await refresh(page);
  await see(page, 'It was pulled and acknowledged.');
  await follow(page, 'View delivery');
  await see(page, /^Acknowledged$/);
  expect(await page.locator('.attempts .mark').getAttribute('aria-label')).toBe('Succeeded');
  expect(await copy(page, 'Request body')).toBe(message.body);

  await follow(page, 'Deliveries');
  await see(page, `Pull endpoint ${webhook.id.slice(-6)}`);
  await screenshot(page, 'desktop-light-pull');
  await press(page, 'Send test');
  await press(page, 'Send');
  const sample = await pull();
  expect(sample.headers['webhook-test']).toBe('true');
  await consumer.ack([sample]);
  await see(page, 'The test was pulled and acknowledged');
  await press(page, 'Close');

  await follow(page, 'Settings');
  await fill(page, 'Description (optional)', 'Warehouse');
  expect(await page.getByLabel('URL', { exact: true }).count()).toBe(0);
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
});
