import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterAll, describe, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { useHookline } from '../support/harness.js';
import { listenOnLoopback } from '../support/ports.js';
import { deferred, until } from '../support/until.js';
import {
  blockStorage,
  follow,
  linkFor,
  press,
  screenshot,
  see,
  seriousViolations,
  useBrowser,
} from './browser.js';

// The product's own site, with two frames. Without the header the browser could keep a page alive for Back.
const site = createServer((_, response) =>
  response
    .writeHead(200, { 'content-type': 'text/html', 'cache-control': 'no-store' })
    .end('<iframe width="1100" height="900"></iframe>'.repeat(2)),
);
const sitePort = await listenOnLoopback(site);
afterAll(() => void site.close());
const origin = `http://localhost:${sitePort}`;

const hookline = useHookline({ env: { HOOKLINE_FRAME_ANCESTORS: origin } });
const open = useBrowser();

async function newCustomer() {
  const { org, inbox, webhook } = await hookline.newEndpoint();
  const link = await linkFor(org);
  return { org, inbox, webhook, link, token: link.split('#')[1] };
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

test.each([
  ['another site', `${origin}/elsewhere`],
  ['a blank page', 'about:blank'],
])('a frame that showed %s in between does not go Back to the earlier org', async (_, between) => {
  const [a, b] = [await newCustomer(), await newCustomer()];
  const page = await open(origin);
  const frame = frameOf(page);
  await frame.show(a.link);
  await follow(frame.view, a.webhook.url);
  await see(frame.view, 'No deliveries yet');
  await frame.after(() => frame.show(between));
  await frame.inside('document.readyState === "complete" || new Promise((loaded) => (onload = loaded))');
  await frame.show(b.link);
  await see(frame.view, b.webhook.url);

  await frame.after(go(page, -3));
  await see(frame.view, 'This link is incomplete');
  expect(await frame.inside('location.hash')).not.toContain(a.token);
  await frame.show(b.link);
  await frame.expectOnly(b, a);
});

async function switchedWithoutNavigationApi() {
  const [a, b] = [await newCustomer(), await newCustomer()];
  const page = await open(origin);
  await page.addInitScript(() => Object.defineProperty(window, 'navigation', { value: undefined }));
  const frame = frameOf(page);
  await frame.show(a.link);
  await follow(frame.view, a.webhook.url);
  await frame.show(b.link);
  await see(frame.view, b.webhook.url);
  return { a, b, page, frame };
}

test('a browser without the Navigation API does not go Back to the earlier org either', async () => {
  const { a, b, page, frame } = await switchedWithoutNavigationApi();
  await frame.after(() => frame.inside('location.reload()'));
  await see(frame.view, b.webhook.url);
  await frame.after(go(page, -1));
  await frame.expectOnly(b, a);
});

test('without that API, a jump to the earlier link from another page shows no org, until it is given a link', async () => {
  const { a, b, page, frame } = await switchedWithoutNavigationApi();
  await page.goto(`${origin}/elsewhere`);
  await Promise.all([page.waitForURL(`${origin}/`), go(page, -2)()]);
  await see(frame.view, 'This link is incomplete');
  expect(await frame.inside('location.hash')).not.toContain(a.token);
  await frame.show(b.link);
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
  ['recovery', 'POST', 'Recover', ['Count events', 'Start recovery']],
])('a %s that is answered after the switch does not bring its org back', async (_, method, tab, buttons) => {
  const [a, b] = [await newCustomer(), await newCustomer()];
  const page = await open(origin);
  const [asked, switched] = [deferred(), deferred()];
  a.inbox.answer = 500;
  await a.org.attempted(a.webhook, await a.org.emit());
  await page.route('**/v1/**', async (route) => {
    const request = route.request();
    if (request.method() !== method || request.postData()?.includes('dryRun')) return route.continue();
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

test('a new secret outlives the renewal of its link, but not a switch to another org or a read-only link', async () => {
  const [a, b] = [await newCustomer(), await newCustomer()];
  const page = await open(origin);
  const frame = frameOf(page);
  await frame.show(`${a.link}/endpoints/${a.webhook.id}/signing`);
  await press(frame.view, 'Rotate secret');
  await press(frame.view, 'Rotate');
  const shown = frame.view.getByRole('group', { name: 'Signing secret' });
  const secret = await shown.textContent();

  const renewed = page.waitForResponse('**/v1/caller');
  await frame.show(await linkFor(a.org));
  await renewed;
  expect(await shown.textContent()).toBe(secret);

  await frame.show(b.link);
  await frame.expectOnly(b, { token: secret });
  await frame.show(a.link);
  await frame.expectOnly(a, { token: secret });

  for (const name of [a.webhook.url, 'Signing']) await follow(frame.view, name);
  for (const name of ['Rotate secret', 'Rotate']) await press(frame.view, name);
  const second = await shown.textContent();
  await frame.show(await linkFor(a.org, { readOnly: true }));
  await see(frame.view, 'Read-only');
  await frame.expectOnly(a, { token: second });
});

test("with the manual's script the frame grows and shrinks with the page, and dialogs open in view", async () => {
  const { org, webhook, link } = await newCustomer();
  await org.emitMany(25);
  const manual = readFileSync(new URL('../../docs/portal.md', import.meta.url), 'utf8');
  const [, snippet] = /```html\n(.*?)```/s.exec(manual)!;
  const page = await open(origin, { viewport: { width: 400, height: 600 } });
  await page.setContent(snippet.replace(/src=".*?"/, `src="${link}"`));
  const { view, inside } = frameOf(page);
  // By keyboard, since a pointer can miss while the host resizes a frame of another process.
  const activate = (role: 'link' | 'button', name: string) =>
    view.getByRole(role, { name, exact: true }).press('Enter');
  const fitted = () =>
    until(async () => {
      const [frame, content] = await inside(
        '[innerHeight, Math.ceil(document.body.getBoundingClientRect().height)]',
      );
      return frame === content && frame;
    });
  async function expectDialogInView() {
    await until(async () => {
      const { y, height } = (await view.getByRole('dialog').boundingBox())!;
      const isWhole = await inside(
        '(({ scrollHeight, clientHeight }) => scrollHeight <= clientHeight)(document.querySelector("dialog"))',
      );
      return isWhole && y >= 0 && y + height <= 600;
    });
  }

  await activate('link', webhook.url);
  await see(view, 'invoice.paid');
  const tall = await fitted();
  expect(tall).toBeGreaterThan(2000);
  await activate('button', 'Send test');
  await expectDialogInView();
  await screenshot(page, 'framed-dialog', false);
  await activate('button', 'Close');

  await activate('link', 'Settings');
  await see(view, 'Save changes');
  await activate('button', 'Delete');
  await expectDialogInView();
  await activate('button', 'Delete endpoint');
  await see(view, 'No endpoints yet');
  expect(await fitted()).toBeLessThan(tall / 2);

  await frameOf(page).show(link.replace(/#.*/, '#hkp_unknown'));
  await see(view, 'This link has expired');
  expect(await fitted()).toBeLessThan(400);
});

test("the page takes each link's theme and accent colour, and stays readable", async () => {
  const { org, webhook } = await newCustomer();
  const event = await org.emit();
  const page = await open(origin, { colorScheme: 'dark' });
  const frame = frameOf(page);
  const fillOf = (selector: string) =>
    frame.view.locator(selector).evaluate((element) => getComputedStyle(element).backgroundColor);
  const [light, dark] = ['rgb(246, 247, 249)', 'rgb(14, 16, 21)'];
  const { id } = await org.delivery(webhook, event);

  for (const [look, ground, fill] of [
    [{ theme: 'light', accentColor: '#ff0' }, light, 'rgb(255, 255, 0)'],
    [{ theme: 'dark', accentColor: '#000033' }, dark, 'rgb(0, 0, 51)'],
    [{}, dark, 'rgb(86, 92, 224)'],
  ] as const) {
    const loaded = page.waitForResponse('**/v1/caller');
    await frame.show(`${await linkFor(org, look)}/deliveries/${id}`);
    await loaded;
    await see(frame.view, 'Request body');
    expect([await fillOf('body'), await fillOf('.button.primary')]).toEqual([ground, fill]);
    expect(await seriousViolations(page.frames()[1])).toEqual([]);
    await screenshot(page, `framed-${look.theme ?? 'plain'}`, false);
    await page.emulateMedia({ colorScheme: look.theme === 'light' ? 'light' : 'dark' });
  }
});
