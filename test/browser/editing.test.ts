import { expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import { fill, follow, linkFor, press, see, useBrowser } from './browser.js';

const hookline = useHookline();
const open = useBrowser();

test('an edit sends only what changed, so filters, headers and the changes of others survive', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox();
  const filter = '{"account":{"gte":1152921506151679042}}';
  const settings = `"eventTypes":["b.*","a.*"],"contactEmail":"ops@example.com","headers":{"X-Token":"kept"}`;
  const { webhook } = await org.ok(
    'POST',
    '/v1/webhooks',
    `{"url":"${inbox.url}",${settings},"filter":${filter}}`,
  );
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}/settings`);
  const patches: unknown[] = [];
  page.on('request', (request) => request.method() === 'PATCH' && patches.push(request.postDataJSON()));

  await see(page, filter);
  await fill(page, 'Description (optional)', 'Billing');
  await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, { eventTypes: ['invoice.*'] });
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  await fill(page, 'Contact email (optional)', '');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);

  expect(patches).toEqual([{ description: 'Billing' }, { contactEmail: '' }]);
  const { text, body } = await org.get(`/v1/webhooks/${webhook.id}`);
  expect(text).toContain(filter);
  expect([body.description, body.eventTypes, body.contactEmail]).toEqual([
    'Billing',
    ['invoice.*'],
    undefined,
  ]);
  await org.emit('invoice.paid', { account: 2e18 });
  expect((await inbox.request()).headers['x-token']).toBe('kept');
});

test('a new URL asks for each custom header again, or for its removal', async () => {
  const headers = { 'X-Token': 'old', 'X-Team': 'billing' };
  const { org, webhook } = await hookline.newEndpoint(200, { headers });
  const moved = hookline.receiver.inbox();
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}/settings`);

  await fill(page, 'URL', moved.url);
  await press(page, 'Save changes');
  await page.getByLabel('X-Token', { exact: true }).and(page.locator('[aria-invalid=true]:focus')).waitFor();
  expect((await org.webhook(webhook)).url).toBe(webhook.url);

  await fill(page, 'X-Token', 'néw');
  await page.getByLabel('Remove X-Team').check();
  await press(page, 'Save changes');
  await page.locator('.field-error', { hasText: 'printable ASCII' }).waitFor();
  await fill(page, 'X-Token', 'new');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  expect(await page.getByLabel('X-Token').count()).toBe(0);
  await org.emit();
  const sent = (await moved.request()).headers;
  expect([sent['x-token'], sent['x-team']]).toEqual(['new', undefined]);

  await fill(page, 'URL', webhook.url);
  expect(await page.getByLabel('X-Token', { exact: true }).inputValue()).toBe('');
  await page.getByLabel('Remove X-Token').check();
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  expect(await org.webhook(webhook)).toEqual(expect.objectContaining({ url: webhook.url, headers: {} }));
});

test('a refusal is shown at its field, and an empty choice of types does not mean all', async () => {
  const org = await hookline.newOrg();
  const page = await open(`${await linkFor(org)}/new-endpoint`);
  async function refusedAt(label: string, message: RegExp) {
    await press(page, 'Add endpoint');
    await page.getByLabel(label, { exact: true }).and(page.locator('[aria-invalid=true]:focus')).waitFor();
    await page.locator('.field-error', { hasText: message }).waitFor();
  }

  await refusedAt('URL', /required/i);
  await fill(page, 'URL', 'ftp://127.0.0.1/hook');
  await refusedAt('URL', /https/);
  await fill(page, 'URL', hookline.receiver.inbox().url);
  await page.getByLabel('Only some events').check();
  await refusedAt('Types or wildcards', /at least one/);
  await fill(page, 'Types or wildcards', 'invoice*');
  await refusedAt('Types or wildcards', /“invoice\*” is not an event type/);
  await fill(page, 'Types or wildcards', 'invoice.*');
  await fill(page, 'Contact email (optional)', 'nobody');
  await refusedAt('Contact email (optional)', /email/);

  expect((await org.ok('GET', '/v1/webhooks')).webhooks).toEqual([]);
});

test('disabling and deleting ask first, and a delivery outlives its endpoint', async () => {
  const org = await hookline.newOrg();
  const webhook = await org.register(hookline.receiver.inbox());
  const delivery = await org.delivery(webhook, await org.emit());
  const link = await linkFor(org);
  const page = await open(link);
  await follow(page, webhook.url);
  await follow(page, 'Settings');

  await press(page, 'Delete');
  await press(page, 'Cancel');
  await press(page, 'Disable');
  await press(page, 'Disable endpoint');
  await see(page, 'Someone turned it off.');
  expect(await org.webhook(webhook)).toMatchObject({ status: 'disabled' });

  await press(page, 'Delete');
  await press(page, 'Delete endpoint');
  await see(page, 'No endpoints yet');
  expect((await org.get(`/v1/webhooks/${webhook.id}`)).status).toBe(404);
  await page.goto(`${link}/deliveries/${delivery.id}`);
  await see(page, /^Deleted$/);
});
