// Hookline as the manual deploys it: behind nginx, over https and under a path prefix.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { Agent, request } from 'undici';
import { blocksOf, read } from '../examples/pages.js';
import { createCertificate } from '../support/certificates.js';
import { useHookline } from '../support/harness.js';
import { startNginx } from '../support/nginx.js';
import { poll } from '../support/poll.js';
import { reservePort } from '../support/ports.js';
import { until } from '../support/until.js';
import { fill, linkFor, screenshot, see, useBrowser } from './browser.js';
import { startFirefox } from './firefox.js';

const certificate = await createCertificate(['127.0.0.1', 'localhost']);
const port = await reservePort();
const publicUrl = `https://127.0.0.1:${port}/webhooks`;
const productOrigin = `https://localhost:${port}`;

const hookline = useHookline({
  env: {
    HOOKLINE_PUBLIC_URL: publicUrl,
    HOOKLINE_FRAME_ANCESTORS: productOrigin,
    HOOKLINE_RETRY_SCHEDULE: '1m',
  },
});
const open = useBrowser();

let nginx: Awaited<ReturnType<typeof startNginx>>;
beforeAll(async () => {
  const [location] = blocksOf(read('docs/operations.md'), 'nginx');
  const site = `server {
    listen 127.0.0.1:${port} ssl; ssl_certificate site.pem; ssl_certificate_key site.pem;
    location = / { default_type text/html; return 200 "<title>The product</title>"; }
    ${location.replace('http://127.0.0.1:8080', hookline.httpUrl)}
  }`;
  nginx = await startNginx(site, { 'site.pem': `${certificate.cert}\n${certificate.key}` });
});
afterAll(() => nginx?.close());

const openSecurely = (url: string) => open(url, { ignoreHTTPSErrors: true });

/** Frames a link as the manual does, in a page of this origin. */
async function frame(link: string, origin = productOrigin) {
  const page = await openSecurely(origin);
  const messages: string[] = [];
  page.on('console', (message) => messages.push(message.text()));
  const [snippet] = blocksOf(read('docs/portal.md'), 'html');
  await page.setContent(snippet.replace(/src=".*?"/, `src="${link}"`));
  return { page, messages, view: page.getByTitle('Webhooks').contentFrame() };
}

async function expectUnframed(link: string, origin?: string) {
  const { page, messages } = await frame(link, origin);
  await until(() => messages.some((text) => text.includes('frame-ancestors')));
  await until(() => page.frames()[1].url().startsWith('chrome-error:'));
}

describe('the portal', () => {
  test('framed by the product, adds and tests an endpoint, and reports its height', async () => {
    const org = await hookline.newOrg();
    const inbox = hookline.receiver.inbox();
    const link = await linkFor(org);
    expect(link.split('#')[0]).toBe(`${publicUrl}/portal/`);
    const { page, view } = await frame(link);
    // A pointer can miss while the host resizes a frame of another process.
    const activate = (role: 'link' | 'button', name: string) =>
      view.getByRole(role, { name, exact: true }).dispatchEvent('click');
    const fittedHeight = () =>
      until(() =>
        view
          .locator('body')
          .evaluate((body) => innerHeight === Math.ceil(body.getBoundingClientRect().height) && innerHeight),
      );

    await see(view, 'No endpoints yet');
    const emptyHeight = await fittedHeight();
    await activate('link', 'Add endpoint');
    await fill(view, 'URL', inbox.url);
    expect(await fittedHeight()).toBeGreaterThan(emptyHeight);
    await activate('button', 'Add endpoint');
    const secret = await view.getByRole('group', { name: 'Signing secret' }).textContent();
    await activate('button', 'I have stored the secret');
    await activate('button', 'Send test');
    await activate('button', 'Send');
    await see(view, 'Your server answered HTTP 200');
    await screenshot(page, 'behind-nginx', false);

    const { text, headers } = await inbox.request();
    expect(new Webhook(secret).verify(text, headers)).toMatchObject({ type: 'webhook.test' });
  });

  test('opens without its last slash, keeping the prefix and the token', async () => {
    const { org, webhook } = await hookline.newEndpoint();
    const link = await linkFor(org);
    const page = await openSecurely(link.replace('/portal/#', '/portal#'));
    await see(page, webhook.url);
    expect(page.url()).toBe(`${publicUrl}/portal/#/`);
  });

  test('cannot be framed by an origin that is not listed, even its own', async () => {
    await expectUnframed(await linkFor(await hookline.newOrg()), new URL(publicUrl).origin);
  });
});

test('the console opens an org whose id has a slash, and not even the product can frame it', async () => {
  const id = 'eu/globex';
  await hookline.admin.ok('POST', '/v1/orgs', { id, name: 'Globex' });
  const webhook = await (await hookline.admin.newKey(id)).register(hookline.receiver.inbox());
  const { url } = await hookline.admin.newConsoleLink();
  expect(url.split('#')[0]).toBe(`${publicUrl}/console/`);

  const page = await openSecurely(`${url}/orgs/${encodeURIComponent(id)}`);
  await see(page, 'Globex');
  await see(page, webhook.url);
  await expectUnframed(url);
});

describe('REST', () => {
  const dispatcher = new Agent({ connect: { ca: certificate.cert } });
  afterAll(() => dispatcher.close());

  async function post({ token }: { token?: string }, path: string, input: object) {
    const { statusCode, body } = await request(publicUrl + path, {
      dispatcher,
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(input),
    });
    const text = await body.text();
    if (statusCode >= 300) throw new Error(`${path} answered ${statusCode}: ${text}`);
    return JSON.parse(text);
  }

  test('a pull waits for its event, and is acknowledged', async () => {
    const org = await hookline.newOrg();
    const { webhook, consumer } = await org.registerPull();
    const path = `/v1/webhooks/${webhook.id}`;
    const waiting = post(consumer, `${path}/pull`, { waitSeconds: 30 });
    // The first pull goes on waiting while a shorter one runs out.
    expect(await post(consumer, `${path}/pull`, { waitSeconds: 1 })).toEqual({ messages: [] });
    const event = await org.emit();

    const [{ receipt, headers, body }] = (await waiting).messages;
    expect(new Webhook(webhook.secret).verify(body, headers)).toMatchObject({ id: event.id });
    expect(await post(consumer, `${path}/ack`, { receipts: [receipt] })).toEqual({ acknowledged: 1 });
  });

  test("a batch may be larger than nginx's default of 1 MiB", async () => {
    const event = { type: 'report.ready', data: { text: 'x'.repeat(600_000) } };
    const { results } = await post(await hookline.newOrg(), '/v1/events/batch', { events: [event, event] });
    expect(results).toMatchObject([{ event: { type: event.type } }, { event: { type: event.type } }]);
  });
});

describe('in Firefox', () => {
  let firefox: Awaited<ReturnType<typeof startFirefox>>;
  beforeAll(async () => void (firefox = await startFirefox()));
  afterAll(() => firefox?.close());

  test('a customer adds an endpoint, tests it, and replays a failed delivery', async () => {
    const org = await hookline.newOrg();
    const inbox = hookline.receiver.inbox();
    const { page } = firefox;
    await page.goto(await linkFor(org, { theme: 'light' }));

    await firefox.see('No endpoints yet');
    await firefox.follow('Add endpoint');
    await firefox.fill('URL', inbox.url);
    await firefox.press('Add endpoint');
    const secret = await firefox.textOf('Signing secret');
    await firefox.press('I have stored the secret');
    await firefox.press('Send test');
    await firefox.press('Send');
    await firefox.see('Your server answered HTTP 200');
    await screenshot(page, 'firefox-test', false);
    await firefox.press('Close');

    inbox.answer = 500;
    const [webhook] = (await org.ok('GET', '/v1/webhooks')).webhooks;
    const event = await org.emit('invoice.paid');
    hookline.clock.advanceTo((await org.attempted(webhook, event)).nextAttemptAt);
    const { id } = await org.delivery(webhook, event);
    await page.reload();
    await firefox.see('HTTP 500');
    await screenshot(page, 'firefox-light');
    await firefox.follow('invoice.paid');
    await firefox.see('This delivery failed');
    inbox.answer = 204;
    await firefox.press('Replay');
    await firefox.see('HTTP 204');
    expect(
      inbox.requests.map(({ text, headers }) => new Webhook(secret).verify(text, headers)),
    ).toMatchObject([{ type: 'webhook.test' }, ...Array(3).fill({ id: event.id })]);

    const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    expect(await ground()).toBe('rgb(246, 247, 249)');
    await page.goto(`${await linkFor(org, { theme: 'dark' })}/deliveries/${id}`);
    await poll(() => ground()).toBe('rgb(14, 16, 21)');
    await firefox.see('Request body');
    await screenshot(page, 'firefox-dark');
    expect(firefox.faults).toEqual([]);

    // That list can be trusted only if a violation does reach it.
    await page.evaluate(() => document.body.setAttribute('style', 'color: red'));
    expect(await until(() => firefox.faults[0])).toContain('style-src');
  });
});
