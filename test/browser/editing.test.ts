import { expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import {
  copy,
  expectReloadToAsk,
  fill,
  follow,
  linkFor,
  press,
  refresh,
  screenshot,
  see,
  seriousViolations,
  unfold,
  useBrowser,
} from './browser.js';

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

  expect(await page.getByLabel('Filter', { exact: true }).inputValue()).toBe(filter);
  await fill(page, 'Description (optional)', 'Billing');
  await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, { eventTypes: ['invoice.*'] });
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  await fill(page, 'Contact email (optional)', '');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);

  expect(await page.getByLabel('Types or wildcards').inputValue()).toBe('invoice.*');
  const etag = expect.any(String);
  expect(patches).toEqual([
    { description: 'Billing', etag },
    { contactEmail: '', etag },
  ]);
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
  await press(page, 'Remove X-Team');
  await press(page, 'Save changes');
  await page.locator('.field-error', { hasText: 'printable ASCII' }).waitFor();
  await fill(page, 'X-Token', 'new');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  expect(await page.getByLabel('X-Token').inputValue()).toBe('');
  await org.emit();
  const sent = (await moved.request()).headers;
  expect([sent['x-token'], sent['x-team']]).toEqual(['new', undefined]);

  await fill(page, 'URL', webhook.url);
  expect(await page.getByLabel('X-Token', { exact: true }).inputValue()).toBe('');
  await press(page, 'Remove X-Token');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  expect(await org.webhook(webhook)).toEqual(expect.objectContaining({ url: webhook.url, headers: {} }));
});

test('a refusal is shown at its field until that is edited, and an empty choice of types does not mean all', async () => {
  const org = await hookline.newOrg();
  const page = await open(`${await linkFor(org)}/new-endpoint`);
  async function refusedAt(label: string, message: RegExp) {
    await press(page, 'Add endpoint');
    await page.getByLabel(label, { exact: true }).and(page.locator('[aria-invalid=true]:focus')).waitFor();
    await page.locator('.field-error', { hasText: message }).waitFor();
  }
  const noError = () => page.locator('.field-error').waitFor({ state: 'detached' });

  await refusedAt('URL', /^URL is required.$/);
  await fill(page, 'URL', 'ftp://127.0.0.1/hook');
  await noError();
  await refusedAt('URL', /https/);
  await fill(page, 'URL', 'ftp://127.0.0.1/other');
  await noError();
  await refusedAt('URL', /https/);
  await fill(page, 'URL', hookline.receiver.inbox().url);
  await page.getByLabel('Only some events').check();
  await refusedAt('Types or wildcards', /at least one/);
  await fill(page, 'Types or wildcards', 'invoice*');
  await refusedAt('Types or wildcards', /“invoice\*” is not an event type/);
  await fill(page, 'Types or wildcards', 'invoice.*');
  await fill(page, 'Contact email (optional)', 'nobody');
  await refusedAt('Contact email (optional)', /^Contact email must/);

  expect((await org.ok('GET', '/v1/webhooks')).webhooks).toEqual([]);
});

test('disabling and deleting ask first and say what follows, and a deleted endpoint is named so', async () => {
  const { org, webhook } = await hookline.newEndpoint(500);
  const event = await org.emit();
  const delivery = await org.attempted(webhook, event);
  const link = await linkFor(org);
  const page = await open(link);
  await follow(page, webhook.url);
  await follow(page, 'Settings');

  await press(page, 'Delete');
  await press(page, 'Cancel');
  await press(page, 'Disable');
  await see(page, 'A pending delivery fails if it comes due while the endpoint is disabled');
  await press(page, 'Disable endpoint');
  await see(page, 'Someone turned it off.');
  await page.locator('h2:focus', { hasText: 'Stop sending' }).waitFor();
  expect(await org.webhook(webhook)).toMatchObject({ status: 'disabled' });

  await press(page, 'Delete');
  await press(page, 'Delete endpoint');
  await see(page, 'No endpoints yet');
  expect((await org.get(`/v1/webhooks/${webhook.id}`)).status).toBe(404);
  // As it reads in the seconds before it is ended.
  await page.route(`**/v1/deliveries/${delivery.id}`, (route) => route.fulfill({ json: delivery }));
  await page.goto(`${link}/deliveries/${delivery.id}`);
  await see(page, 'This endpoint was deleted');
  expect(await page.content()).not.toContain('next attempt');
  await follow(page, event.id);
  await see(page, `Deleted endpoint ${webhook.url}`);
  await follow(page, 'Activity');
  await see(page.getByRole('listitem').filter({ hasText: 'Endpoint disabled' }), webhook.url);
});

test('a field that was also changed elsewhere is not saved until the user has chosen', async () => {
  const { org, webhook } = await hookline.newEndpoint(200, { eventTypes: ['a.*'] });
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}/settings`, {
    viewport: { width: 320, height: 720 },
  });
  const elsewhere = (changes: object) => org.ok('PATCH', `/v1/webhooks/${webhook.id}`, changes);
  const types = page.getByLabel('Types or wildcards');

  await types.fill('a.*, mine.*');
  await elsewhere({ eventTypes: ['a.*', 'theirs.*'], description: 'Theirs' });
  await press(page, 'Save changes');
  await see(page, 'Nothing was saved');
  await see(page, 'Now: a.*, theirs.*');
  expect(await page.getByLabel('Description').inputValue()).toBe('Theirs');
  expect((await org.webhook(webhook)).eventTypes).toEqual(['a.*', 'theirs.*']);
  expect(await seriousViolations(page)).toEqual([]);
  await screenshot(page, 'phone-light-clash');
  await press(page, 'Use theirs');
  expect(await types.inputValue()).toBe('a.*, theirs.*');

  await fill(page, 'Description (optional)', 'Mine');
  await elsewhere({ description: 'Theirs again' });
  await refresh(page);
  await press(page, 'Keep mine');
  // This change comes after the page's own last look.
  let isOvertaken = false;
  await page.route(`**/v1/webhooks/${webhook.id}`, async (route) => {
    if (route.request().method() === 'PATCH' && !isOvertaken) {
      isOvertaken = true;
      await elsewhere({ description: 'At the last moment' });
    }
    await route.continue();
  });
  await press(page, 'Save changes');
  await see(page, 'Now: At the last moment');
  await press(page, 'Keep mine');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  expect(await org.webhook(webhook)).toMatchObject({ description: 'Mine', eventTypes: ['a.*', 'theirs.*'] });
});

test('a refusal of a field that the form lacks, or of the whole call, is in the words of the page', async () => {
  const customSignature = { header: 'X-Signature' };
  const { org, webhook } = await hookline.newEndpoint(200, { customSignature });
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}/settings`);
  await unfold(page, 'Custom headers');
  await press(page, 'Add a header');
  await fill(page, 'Header name', 'X-Signature');
  await fill(page, 'Header value', 'mine');
  await press(page, 'Save changes');
  await see(page, /^The custom signature names a header that the endpoint is sent already/);

  const error = { code: 'unavailable', message: 'Hookline cannot be reached just now; try again' };
  await page.route('**/v1/**', (route) => route.fulfill({ status: 503, json: { error } }));
  await follow(page, 'Events');
  await see(page, 'The service cannot be reached just now');
});

test('edits are kept through other tabs and a new link, and can be copied when the link ends', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  const page = await open(`${await linkFor(org, { ttlSeconds: 120 })}/endpoints/${webhook.id}/transform`);
  const [script, filter] = ['function transform() { return { body: 1 }; }', '{"a": {"exists": true}}'];
  await fill(page, 'Script', script);
  await follow(page, 'Settings');
  await unfold(page, 'Filter and channels');
  await fill(page, 'Filter', filter);
  await follow(page, 'Transform');
  expect(await page.getByLabel('Script').inputValue()).toBe(script);
  await expectReloadToAsk(page);

  hookline.clock.advance(120_000);
  await refresh(page);
  await see(page, 'You have edits that were not saved');
  expect([await copy(page, 'Transform'), await copy(page, 'Filter')]).toEqual([script, filter]);
  expect(await seriousViolations(page)).toEqual([]);
  await screenshot(page, 'desktop-light-unsaved');

  await page.goto(`${await linkFor(org)}/endpoints/${webhook.id}/transform`);
  await press(page, 'Save transform');
  await see(page, /^Saved$/);
  await follow(page, 'Settings');
  await see(page, 'Unsaved changes');
  await press(page, 'Discard changes');
  page.on('dialog', (dialog) => void dialog.dismiss());
  await page.reload();
  const { transform, filter: stored } = await org.webhook(webhook);
  expect([transform, stored]).toEqual([script, undefined]);
});

// Last, since every org shares the catalog.
test('Enter in the search of a long catalog ticks the type, and submits nothing', async () => {
  for (const name of ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'invoice.paid', 'credit.invoice.paid'])
    await hookline.admin.ok('POST', '/v1/event-types', { name });
  const org = await hookline.newOrg();
  const page = await open(`${await linkFor(org)}/new-endpoint`);
  await fill(page, 'URL', hookline.receiver.inbox().url);
  await page.getByLabel('Only some events').check();
  await press(page, 'Add endpoint');
  await see(page, 'Choose at least one');
  await fill(page, 'Other types or wildcards', 'invoice.*, invoce.paid');
  await see(page, 'Nothing in the catalog matches “invoce.paid”.');
  await fill(page, 'Other types or wildcards', '');
  for (const search of ['Invoice.Paid', 'cred']) {
    await fill(page, 'Find a type', search);
    await page.keyboard.press('Enter');
  }
  await page.locator('.field-error').waitFor({ state: 'detached' });
  await press(page, 'Add endpoint');
  await see(page, 'of these types: invoice.paid, credit.invoice.paid.');
});
