import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import axe from 'axe-core';
import {
  type Browser,
  type BrowserContextOptions,
  chromium,
  type Frame,
  type FrameLocator,
  type Locator,
  type Page,
} from 'playwright-core';
import type { Tenant } from '../support/rest.js';

function findChromium(): string {
  try {
    return (
      process.env.HOOKLINE_TEST_CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim()
    );
  } catch {
    throw new Error('Install Chromium (on Debian: apt-get install chromium) or set HOOKLINE_TEST_CHROMIUM.');
  }
}

/**
 * One Chromium for a test file; returns a function that opens a page. Any test fails whose page throws,
 * breaks its content security policy, reaches beyond loopback or lets a token into a URL or a referrer.
 */
export function useBrowser() {
  let browser: Browser;
  const faults: string[] = [];

  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: findChromium(),
      args: ['--disable-gpu', '--disable-quic'],
    });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  return async function open(url: string, options: BrowserContextOptions = {}) {
    const permissions = ['clipboard-read', 'clipboard-write'];
    const context = await browser.newContext({
      locale: 'en-US',
      timezoneId: 'Asia/Kolkata',
      permissions,
      ...options,
    });
    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => {
      const isViolation = /Content Security Policy|Trusted/.test(message.text());
      if (isViolation && !message.text().includes('frame-ancestors')) faults.push(message.text());
    });
    page.on('request', (request) => {
      const [sent = ''] = request.url().split('#');
      const isLocal = /^https?:\/\/(127\.0\.0\.1|localhost):/.test(sent);
      if (!isLocal || /hk[pc]_/.test(`${sent} ${request.headers().referer}`))
        faults.push(`Requested ${sent}`);
    });
    await page.goto(url);
    return page;
  };
}

export async function linkFor(org: Tenant, settings = {}): Promise<string> {
  return (await org.ok('POST', '/v1/portal-links', settings)).url;
}

/** Makes cookies and every kind of storage throw, as a browser that blocks them in frames does. */
export function blockStorage(page: Page) {
  return page.addInitScript(() => {
    function get() {
      throw new DOMException('Storage is blocked', 'SecurityError');
    }
    for (const name of ['localStorage', 'sessionStorage', 'indexedDB'])
      Object.defineProperty(window, name, { get });
    Object.defineProperty(document, 'cookie', { get, set: get });
  });
}

type View = Page | FrameLocator | Locator;

export const press = (view: View, name: string) => view.getByRole('button', { name, exact: true }).click();
export const follow = (view: View, name: string) => view.getByRole('link', { name, exact: true }).click();
export const fill = (view: View, label: string, value: string) =>
  view.getByLabel(label, { exact: true }).fill(value);

/** Opens the closed folds of a form that have these titles. */
export async function unfold(view: View, ...titles: string[]) {
  for (const title of titles) await view.locator('.fold:not([open]) > summary', { hasText: title }).click();
}

/** Waits until the text shows. */
export const see = (view: View, text: string | RegExp) =>
  view.getByText(text).filter({ visible: true }).first().waitFor();

/** Presses a code block's Copy button and returns the clipboard. */
export async function copy(page: Page, label: string): Promise<string> {
  await page.getByRole('button', { name: new RegExp(`^Cop(y|ied) ${label}$`) }).click();
  await page.getByRole('button', { name: `Copied ${label}` }).waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

export async function seriousViolations(view: Page | Frame): Promise<string[]> {
  if (!(await view.evaluate(() => 'axe' in window))) await view.evaluate(axe.source);
  const { violations } = await view.evaluate<axe.AxeResults>('axe.run({ preload: false })');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id} at ${target}`));
}

/** Saves a picture for a person to look at, if HOOKLINE_TEST_SCREENSHOTS names a folder. */
export async function screenshot(page: Page, name: string, fullPage = true) {
  const folder = process.env.HOOKLINE_TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage });
}

/** Has the page load everything again, as it does when the reader comes back to its tab. */
export const refresh = (page: Page) =>
  page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));

/** Tries to reload, and stays when the browser asks. */
export async function expectReloadToAsk(page: Page) {
  const asked = page.waitForEvent('dialog');
  await page.evaluate(() => void setTimeout(() => location.reload()));
  expect((await asked).type()).toBe('beforeunload');
  await (await asked).dismiss();
}
