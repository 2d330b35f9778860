import { execFileSync } from 'node:child_process';
import { createServer } from 'node:net';
import { launch } from 'puppeteer-core';
import { listenOnLoopback } from '../support/ports.js';

function findFirefox(): string {
  try {
    return (
      process.env.HOOKLINE_TEST_FIREFOX ?? execFileSync('which', ['firefox-esr'], { encoding: 'utf8' }).trim()
    );
  } catch {
    throw new Error('Install Firefox (on Debian: apt-get install firefox-esr) or set HOOKLINE_TEST_FIREFOX.');
  }
}

/** Puppeteer's own profile switches off updates, telemetry and safe browsing. These are the rest. */
const noCallsHome = {
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'browser.region.network.url': '',
  'dom.push.connection.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'datareporting.usage.uploadEnabled': false,
};

/** For whatever a later Firefox adds: no name resolves, and all but loopback goes to this port. */
const confinedTo = (proxyPort: number) => ({
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.proxy.type': 1,
  'network.proxy.http': '127.0.0.1',
  'network.proxy.http_port': proxyPort,
  'network.proxy.ssl': '127.0.0.1',
  'network.proxy.ssl_port': proxyPort,
  'network.proxy.allow_bypass': false,
  'network.proxy.failover_direct': false,
});

/** Firefox over WebDriver BiDi, which reaches only 127.0.0.1. `faults` gathers its page's errors and policy violations. */
export async function startFirefox() {
  const deadEnd = createServer((socket) => socket.destroy()).unref();
  const deadEndPort = await listenOnLoopback(deadEnd);
  const browser = await launch({
    browser: 'firefox',
    executablePath: findFirefox(),
    acceptInsecureCerts: true,
    timeout: 120_000,
    // Without this a release build ignores `services.settings.server`.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
    extraPrefsFirefox: { ...noCallsHome, ...confinedTo(deadEndPort) },
  });
  const [page] = await browser.pages();
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  // BiDi does not pass on what the browser itself writes to the console.
  await page.evaluateOnNewDocument(() =>
    addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI }) =>
      console.error(`${violatedDirective} refused ${blockedURI}`),
    ),
  );
  // Selectors by role would start Firefox's accessibility engine, which is slow.
  const find = (xpath: string) => page.locator(`::-p-xpath(${xpath})`);
  const reading = (tag: string, text: string) => `//${tag}[normalize-space()="${text}"]`;

  return {
    page,
    faults,
    press: (name: string) => find(reading('button', name)).click(),
    // Not with the pointer, since a link moves when something above it has loaded.
    follow: (name: string) =>
      find(reading('a', name))
        .map((link) => link.click())
        .wait(),
    fill: (label: string, value: string) => find(`//*[@id=${reading('label', label)}/@for]`).fill(value),
    textOf: (label: string) =>
      find(`//*[@aria-label="${label}"]`)
        .map((element) => element.textContent)
        .wait(),
    see: (text: string) =>
      page.waitForFunction((wanted) => document.body.innerText.includes(wanted), { polling: 50 }, text),
    async close() {
      await browser.close();
      deadEnd.close();
    },
  };
}
