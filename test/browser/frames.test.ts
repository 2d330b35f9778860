import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, describe, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { useHookline } from '../support/harness.js';
import { deferred } from '../support/until.js';
import { blockStorage, follow, linkFor, press, see, useBrowser } from './browser.js';

// The product's own site, with two frames. Without the header the browser could keep a page alive for Back.
const site = createServer((_, response) =>
  response
    .writeHead(200, { 'content-type': 'text/html', 'cache-control': 'no-store' })
    .end('<iframe width="1100" height="900"></iframe>'.repeat(2)),
);
await once(site.listen(0, '127.0.0.1'), 'listening');
afterAll(() => void site.close());
const origin = `http://localhost:${(site.address() as AddressInfo).port}`;

const hookline = useHookline({ env: { HOOKLINE_FRAME_ANCESTORS: origin } });
const open = useBrowser();

async function newCustomer() {
  const { org, webhook } = await hookline.newEndpoint();
  const link = await linkFor(org);
  return { webhook, link, token: link.split('#')[1] };
}

function frameOf(page: Page, index = 0) {
  const element = page.locator('iframe').nth(index);
  const view = element.contentFrame();
  const inside = (script: string) => view.locator('body').evaluate((_, code) => (0, eval)(code), script);
  return {
    view,
    inside,
    show: (link: string) => element.evaluate((frame, src) => frame.setAttribute('src', src), link),
    /** Does something that navigates the frame, and waits until it has. */
    async after(action: () => Promise<unknown>) {
      const frame = await (await element.elementHandle()).contentFrame();
      await Promise.all([page.waitForEvent('framenavigated', (each) => each === frame), action()]);
    },
    async expectOnly(shown, gone) {
      await see(view, shown.webhook.url);
      expect(await inside('location.hash + document.body.innerHTML')).not.toContain(gone.token);
    },
  };
}

const go = (page: Page, steps: number) => () => page.evaluate((delta) => history.go(delta), steps);

describe('with storage blocked', () => {
  async function switchedFromAToB() {
    const [a, b] = [await newCustomer(), await newCustomer()];
    const page = await open(origin, { permissions: [] });
    await blockStorage(page);
    const frame = frameOf(page);
    await frame.show(a.link);
    await follow(frame.view, a.webhook.url);
    await follow(frame.view, 'Signing');
    // A link to the present address makes the history entry anew.
    await follow(frame.view, 'Signing');
    await frame.show(b.link);
    await see(frame.view, b.webhook.url);
    return { a, b, page, frame };
  }

  test('Back does not bring the earlier org back, before or after a reload', async () => {
    const { a, b, page, frame } = await switchedFromAToB();
    await frame.after(go(page, -1));
    await frame.expectOnly(b, a);
    await frame.after(() => frame.inside('location.reload()'));
    await frame.expectOnly(b, a);
    await frame.after(go(page, -1));
    await frame.expectOnly(b, a);
  });

  test('nor does a jump to its history entry from another page', async () => {
    const { a, b, page } = await switchedFromAToB();
    await page.goto(`${origin}/elsewhere`);
    await Promise.all([page.waitForURL(`${origin}/`), go(page, -2)()]);
    await frameOf(page).expectOnly(b, a);
  });
});

test('a browser without the Navigation API does not go Back to the earlier org either', async () => {
  const [a, b] = [await newCustomer(), await newCustomer()];
  const page = await open(origin);
  await page.addInitScript(() => Object.defineProperty(window, 'navigation', { value: undefined }));
  const frame = frameOf(page);
  for (const { link, webhook } of [a, b]) {
    await frame.show(link);
    await see(frame.view, webhook.url);
  }
  await frame.after(() => frame.inside('location.reload()'));
  await see(frame.view, b.webhook.url);
  await frame.after(go(page, -1));
  await frame.expectOnly(b, a);
});

test('each frame of a tab keeps its own link, Back works within it, and the product can switch back', async () => {
  const [a, b] = [await newCustomer(), await newCustomer()];
  const page = await open(origin);
  const [left, right] = [frameOf(page, 0), frameOf(page, 1)];
  for (const frame of [left, right]) {
    await frame.show(a.link);
    await see(frame.view, a.webhook.url);
  }
  await left.show(b.link);
  await left.expectOnly(b, a);

  await follow(right.view, a.webhook.url);
  await follow(right.view, 'Signing');
  await right.after(() => right.inside('location.reload()'));
  await see(right.view, 'Verify requests');
  await right.after(go(page, -1));
  await see(right.view, 'No deliveries yet');
  await right.expectOnly(a, b);

  await left.show(a.link);
  await left.expectOnly(a, b);
});

test.each([
  ['delete', 'DELETE', 'Settings', ['Delete', 'Delete endpoint']],
  ['recovery', 'POST', 'Recover', ['Start recovery']],
])('a %s that is answered after the switch does not bring its org back', async (_, method, tab, buttons) => {
  const [a, b] = [await newCustomer(), await newCustomer()];
  const page = await open(origin);
  const [asked, switched] = [deferred(), deferred()];
  await page.route('**/v1/webhooks/**', async (route) => {
    if (route.request().method() !== method) return route.continue();
    const response = await route.fetch();
    asked.resolve();
    await switched.promise;
    await route.fulfill({ response });
  });
  const frame = frameOf(page);
  await frame.show(`${a.link}/endpoints/${a.webhook.id}`);
  await follow(frame.view, tab);
  for (const button of buttons) await press(frame.view, button);
  await asked.promise;
  await frame.show(b.link);
  await see(frame.view, b.webhook.url);

  // The page loads everything again once an action has ended.
  const refreshed = page.waitForResponse('**/v1/caller');
  switched.resolve();
  await refreshed;
  await frame.expectOnly(b, a);
});
