import { createServer, request } from 'node:http';
import { afterAll, expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import { listenOnLoopback } from '../support/ports.js';
import {
  blockStorage,
  fill,
  follow,
  linkFor,
  press,
  screenshot,
  see,
  unfold,
  useBrowser,
} from './browser.js';

// The product's own site: a page with a frame, and a proxy to the gateway under a path prefix.
const site = createServer((incoming, response) => {
  const path = /^\/webhooks(\/.*)/.exec(incoming.url!)?.[1];
  if (!path)
    return void response
      .setHeader('content-type', 'text/html')
      .end('<iframe width="1100" height="900"></iframe>');
  const { method, headers } = incoming;
  const forwarded = request(hookline.httpUrl + path, { method, headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
  );
  incoming.pipe(forwarded.on('error', () => response.destroy()));
});
const port = await listenOnLoopback(site);
afterAll(() => void site.close());
const [publicUrl, framingOrigin] = [`http://127.0.0.1:${port}/webhooks`, `http://localhost:${port}`];

const hookline = useHookline({
  env: { HOOKLINE_PUBLIC_URL: publicUrl, HOOKLINE_FRAME_ANCESTORS: framingOrigin },
});
const open = useBrowser();

async function orgWithEndpoint() {
  const org = await hookline.newOrg();
  return { org, webhook: await org.register(hookline.receiver.inbox()), link: await linkFor(org) };
}

test('another link in the same tab switches org, under a path prefix, and no token is logged or left in the address', async () => {
  const [first, second] = [await orgWithEndpoint(), await orgWithEndpoint()];
  expect(first.link.startsWith(`${publicUrl}/portal/#`)).toBe(true);
  const page = await open(first.link.replace('/#', '#'));
  await see(page, first.webhook.url);

  await page.goto(second.link);
  await see(page, second.webhook.url);
  expect(await page.content()).not.toContain(first.webhook.url);
  await page.goto(`${second.link}/endpoints/${first.webhook.id}`);
  await see(page, 'Not found');
  await page.goBack();
  await page.goBack();
  await see(page, first.webhook.url);
  await page.reload();
  await follow(page, first.webhook.url);
  await see(page, 'No deliveries yet');
  await page.reload();
  await see(page, 'No deliveries yet');
  expect(page.url() + (await page.content())).not.toContain('hkp_');
  const pasted = await page.context().newPage();
  await pasted.goto(page.url());
  await see(pasted, 'This link is incomplete');
  expect(hookline.logLines.join()).not.toContain('hkp_');
});

test('a listed origin frames the page with storage blocked, and can swap the link', async () => {
  const [first, second] = [await orgWithEndpoint(), await orgWithEndpoint()];
  const page = await open(framingOrigin, { permissions: [] });
  await blockStorage(page);
  const show = (link: string) =>
    page.locator('iframe').evaluate((frame, src) => frame.setAttribute('src', src), link);
  const frame = page.frameLocator('iframe');

  await show(first.link);
  await follow(frame, first.webhook.url);
  await follow(frame, 'Signing');
  await press(frame, 'Copy Verification code');
  await see(frame, 'Selected: copy it now');
  expect(await frame.locator('body').evaluate(() => String(getSelection()))).toContain('verifyWebhook');
  await show(second.link);
  await see(frame, second.webhook.url);
});

test('an origin that is not listed cannot frame the page', async () => {
  const { link } = await orgWithEndpoint();
  const page = await open(`http://127.0.0.1:${port}`);
  const refusal = page.waitForEvent('requestfailed');
  await page.locator('iframe').evaluate((frame, src) => frame.setAttribute('src', src), link);
  expect((await refusal).failure()?.errorText).toBe('net::ERR_BLOCKED_BY_RESPONSE');
});

test('a read-only link offers no change', async () => {
  const { org, webhook } = await orgWithEndpoint();
  const delivery = await org.delivery(webhook, await org.emit());
  const link = await linkFor(org, { readOnly: true });
  const page = await open(link);
  async function expectNoChangeOffered(path: string, text: string) {
    await page.goto(`${link}/${path}`);
    await see(page, text);
    const controls = await page.locator('a, button').allTextContents();
    expect(
      controls.filter((name) =>
        /^(Add|Send|Recover|Rotate|Save|Disable|Enable|Delete|Replay|Pause|Replace|Remove)/.test(name),
      ),
    ).toEqual([]);
  }

  await expectNoChangeOffered('endpoints', webhook.url);
  const pulled = await org.registerPull({ transform: 'function transform() { return { body: 1 }; }' });
  await expectNoChangeOffered(`endpoints/${pulled.webhook.id}/pull`, 'How to pull');
  await expectNoChangeOffered(`endpoints/${pulled.webhook.id}/transform`, 'function transform');
  await expectNoChangeOffered(`deliveries/${delivery.id}`, 'Request body');
  await org.ok('POST', `/v1/webhooks/${webhook.id}/disable`);
  await expectNoChangeOffered(`endpoints/${webhook.id}/signing`, 'This link is read-only');
  await expectNoChangeOffered(`endpoints/${webhook.id}/settings`, 'Endpoint ID');
  await expectNoChangeOffered('new-endpoint', 'There is no such page');
});

test('a link that hides data says so, and all that it offers works', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint(200, { eventTypes: ['a'], keepResponses: true });
  const delivery = await org.delivery(webhook, await org.emit('a'));
  const unsent = await org.emit('b');
  const pulled = (await org.registerPull({ disabled: true })).webhook;
  const link = await linkFor(org, { hideData: true });
  const page = await open(link, { viewport: { width: 320, height: 720 } });
  const refused: string[] = [];
  page.on('response', (response) => response.status() >= 400 && refused.push(response.url()));
  await see(page, 'Data hidden');

  for (const [path, text] of [
    ['endpoints', webhook.url],
    [`events/${unsent.id}`, 'was not subscribed'],
    [`endpoints/${pulled.id}/pull`, 'This link hides data, so ask'],
    [`endpoints/${webhook.id}/recover`, 'it recovers what failed'],
    [`deliveries/${delivery.id}`, 'This link does not show events’ data'],
  ]) {
    await page.goto(`${link}/${path}`);
    await see(page, text);
    const offered = await page.locator('a, button').allTextContents();
    expect(offered.filter((name) => /^(Add|Send this|Change|Enable|Replace|Transform)/.test(name))).toEqual(
      [],
    );
  }
  await press(page, 'Replay');
  expect((await inbox.request(2)).id).toBe(delivery.eventId);

  await page.goto(`${link}/endpoints/${webhook.id}/recover`);
  await press(page, 'Count events');
  await see(page, /nothing to send|1 event to send/);
  await follow(page, 'Settings');
  await unfold(page, 'Order and limits');
  const values = {
    'Description (optional)': 'Mine',
    'Contact email (optional)': 'ops@example.com',
    'Status codes that count as delivered': '409',
    'Requests at once': '2',
    'Requests a second': '3',
    'Timeout in seconds': '4',
  };
  expect(await page.locator('.field > label').allTextContents()).toEqual(Object.keys(values));
  for (const [label, value] of Object.entries(values)) await fill(page, label, value);
  await page.getByLabel('In order for each key').check();
  await page.getByLabel('Keep answers').uncheck();
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  expect(refused).toEqual([]);
  await screenshot(page, 'phone-light-data-hidden');

  await page.goto(await linkFor(org, { hideData: true, readOnly: true }));
  await see(page, 'Read-only, no data');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
});

test('a page says when its link expires or its key is revoked, and a fresh link revives it', async () => {
  const { org, webhook } = await orgWithEndpoint();
  const page = await open(await linkFor(org, { ttlSeconds: 120 }));
  await follow(page, webhook.url);
  await see(page, 'No deliveries yet');
  hookline.clock.advance(120_000);
  await see(page, 'This link has expired');
  expect(await page.content()).not.toContain(webhook.url);

  await page.goto(await linkFor(org));
  await see(page, webhook.url);
  await hookline.admin.ok('DELETE', `/v1/keys/${org.keyId}`);
  await page.reload();
  await see(page, 'This link has been withdrawn');

  await page.goto(await linkFor(await hookline.admin.newKey(org.orgId)));
  await see(page, 'The API key that it was set up with has been revoked.');
});

test('an outage keeps what is on the page, and ends without a reload', async () => {
  const { webhook, link } = await orgWithEndpoint();
  const page = await open(`${link}/endpoints/${webhook.id}/signing`);
  await see(page, 'Verify requests');

  await page.route('**/v1/**', (route) => route.fulfill({ status: 502, body: '<h1>Bad gateway</h1>' }));
  await see(page, 'This may be out of date');
  await see(page, 'Verify requests');
  await follow(page, 'Events');
  await see(page, 'The server answered 502.');
  await page.unrouteAll();
  await press(page, 'Try again');
  await see(page, 'No events yet');
});
