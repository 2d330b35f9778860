import { beforeAll, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { createAuthority } from '../support/certificates.js';
import { useHookline } from '../support/harness.js';
import { until } from '../support/until.js';
import { linkFor, press, screenshot, see, seriousViolations, unfold, useBrowser } from './browser.js';

const hookline = useHookline({
  env: { HOOKLINE_RETRY_SCHEDULE: '1d', HOOKLINE_DESTINATION_KINDS: 'sqs,s3' },
});
const open = useBrowser();

interface View {
  url: string;
  /** Text that shows once the view is complete. */
  shows: string;
  folds?: string[];
  buttons?: string[];
  prepare?: (page: Page) => Promise<unknown>;
}
let views: Record<string, View>;

beforeAll(async () => {
  const { admin, receiver } = hookline;
  for (const name of ['invoice.paid', 'invoice.payment_failed', 'customer.subscription.updated']) {
    await admin.ok('POST', '/v1/event-types', { name, description: 'Sent when this happens to an account.' });
  }
  const line = {
    type: 'object',
    required: ['sku'],
    properties: { sku: { type: 'string' }, parts: { type: 'array', items: { $ref: '#/$defs/line' } } },
  };
  await admin.ok('POST', '/v1/event-types', {
    name: 'customer.order.placed',
    description: 'A customer has placed an order.',
    schema: {
      type: 'object',
      required: ['status'],
      properties: {
        status: { type: 'string', enum: ['open', 'paid'], description: 'Where the order stands.' },
        placedAt: { type: 'string', format: 'date-time' },
        lines: { type: 'array', items: { $ref: '#/$defs/line' } },
      },
      $defs: { line },
    },
    example: { status: 'paid', lines: [{ sku: 'eu-1' }] },
  });
  const org = await hookline.newOrg();
  const healthy = await org.register(receiver.inbox(), {
    description: 'Billing sync',
    eventTypes: ['invoice.paid', 'customer.*'],
    headers: { Authorization: 'Bearer example' },
    signatures: ['ed25519'],
  });
  const failing = await org.register(
    { url: `${receiver.inbox(503).url}/${'a1b2c3'.repeat(100)}` },
    { description: 'A long description. '.repeat(50), ordered: true },
  );
  const gone = await org.register(receiver.inbox(410));
  const event = await org.emit(
    'invoice.paid',
    { id: 'in_1', amount: 4200, currency: 'eur' },
    { tags: ['invoice:in_1'] },
  );
  const [delivered, pending] = await Promise.all(
    [healthy, failing, gone].map((webhook) => org.attempted(webhook, event)),
  );
  for (const { id } of [healthy, failing]) {
    await until(async () =>
      (await org.ok('GET', `/v1/webhooks/${id}/stats`)).buckets.some(
        (hour) => hour.succeeded + hour.failed > 0,
      ),
    );
  }
  const unsent = await org.emit('x'.repeat(200));
  const oauth2 = { tokenUrl: receiver.inbox().url, clientId: 'shop', clientSecret: 'hush' };
  const elaborate = await org.register(receiver.inbox(), {
    filter: { amount: { gte: 100 } },
    headers: { 'X-Team': 'billing' },
    auth: { oauth2 },
    successCodes: [409],
    rateLimit: 10,
    tls: { ca: (await createAuthority()).cert },
    transform: 'function transform({ data }) {\n  return { body: data, headers: { "X-Kind": "order" } };\n}',
  });
  const pulled = (await org.registerPull()).webhook;
  const recovery = await org.operate('resend', { webhookId: healthy.id, since: event.createdAt });
  const [link, readOnly] = [await linkFor(org), await linkFor(org, { readOnly: true })];
  const endpoint = `${link}/endpoints/${healthy.id}`;
  const intercept = (handler) => (page: Page) => page.route('**/v1/webhooks*', handler);

  views = {
    endpoints: { url: link, shows: '100%' },
    overview: { url: endpoint, shows: 'Response time' },
    week: { url: endpoint, buttons: ['7 days'], shows: 'Response time' },
    failing: { url: `${link}/endpoints/${failing.id}`, shows: 'Response time' },
    disabled: { url: `${link}/endpoints/${gone.id}?status=delivered`, shows: 'No deliveries match' },
    unsent: { url: `${endpoint}?eventId=${unsent.id}`, shows: 'was not subscribed' },
    delivered: { url: `${link}/deliveries/${delivered.id}`, buttons: ['Indented'], shows: '"amount": 4200' },
    pending: { url: `${link}/deliveries/${pending.id}`, shows: 'Request body' },
    events: { url: `${link}/events`, shows: event.id },
    event: { url: `${link}/events/${event.id}`, shows: 'View delivery' },
    waiting: { url: `${link}/events/${unsent.id}`, shows: 'Skip the one in the way' },
    usage: { url: `${link}/usage`, shows: 'Deliveries' },
    queue: {
      url: `${link}/new-endpoint`,
      buttons: ['Send to a queue or bucket instead'],
      shows: 'Trust policy',
    },
    add: { url: `${link}/new-endpoint`, buttons: ['Add endpoint'], shows: 'required' },
    settings: { url: `${endpoint}/settings`, shows: 'Save changes' },
    'add-more': {
      url: `${link}/new-endpoint`,
      folds: ['More options', 'Format and batches', 'Order and limits'],
      shows: 'Timeout in seconds',
    },
    options: {
      url: `${link}/endpoints/${elaborate.id}/settings`,
      folds: ['Format and batches'],
      buttons: ['Add a header'],
      shows: 'Header name',
    },
    transform: { url: `${link}/endpoints/${elaborate.id}/transform`, shows: 'Headers that it sets' },
    pull: { url: `${link}/endpoints/${pulled.id}/pull`, shows: 'How to pull' },
    pause: { url: `${endpoint}/history`, buttons: ['Pause endpoint'], shows: 'Until (optional)' },
    activity: { url: `${link}/activity`, shows: elaborate.url },
    catalog: { url: `${link}/catalog`, shows: 'has placed an order' },
    type: { url: `${link}/catalog/customer.order.placed`, shows: 'Where the order stands' },
    delete: { url: `${endpoint}/settings`, buttons: ['Delete'], shows: 'cannot be undone' },
    rotate: { url: `${endpoint}/signing`, buttons: ['Rotate secret'], shows: 'The current secret expires' },
    secret: {
      url: `${endpoint}/signing`,
      buttons: ['Rotate secret', 'Rotate'],
      shows: 'Copy this secret now',
    },
    recover: {
      url: `${link}/endpoints/${failing.id}/recover`,
      buttons: ['Count events'],
      shows: 'Start recovery',
    },
    test: { url: `${endpoint}/recover`, buttons: ['Send test', 'Send'], shows: 'Your server answered' },
    recovered: { url: `${endpoint}/recover?recovery=${recovery.id}`, shows: 'It found nothing to send' },
    'read-only': { url: `${readOnly}/endpoints/${gone.id}/settings`, shows: 'Endpoint ID' },
    empty: { url: await linkFor(await hookline.newOrg()), shows: 'No endpoints yet' },
    loading: { url: link, prepare: intercept(() => undefined), shows: 'Add endpoint' },
    error: { url: link, prepare: intercept((route) => route.abort()), shows: 'could not be reached' },
    expired: { url: `${hookline.httpUrl}/portal/#hkp_unknown`, shows: 'This link has expired' },
    incomplete: { url: `${hookline.httpUrl}/portal/`, shows: 'This link is incomplete' },
  };
});

/** Runs in the page. Finds legends that wrap or stick out of their chart, and descriptions that crowd out the rest. */
function misfits(): string[] {
  const boxes = (selector: string) =>
    [...document.querySelectorAll(selector)].map((element) => ({
      element,
      box: element.getBoundingClientRect(),
    }));
  return [
    ...boxes('.legend').filter(
      ({ element, box }) =>
        box.height > 20 || box.right > element.parentElement!.getBoundingClientRect().right,
    ),
    ...boxes('.endpoint-name > .muted, .page-title > p').filter(({ box }) => box.height > 70),
  ].map(({ element }) => `“${element.textContent.slice(0, 20)}” does not fit`);
}

test.each([
  ['desktop', 1280],
  ['phone', 320],
])('every view fits a %s, and axe finds no serious violation in light or dark', async (device, width) => {
  const page = await open('about:blank', { viewport: { width, height: 720 }, reducedMotion: 'reduce' });
  const problems: string[] = [];

  for (const [name, { url, shows, folds = [], buttons = [], prepare }] of Object.entries(views)) {
    await page.goto('about:blank');
    await page.unrouteAll();
    await prepare?.(page);
    await page.goto(url);
    await unfold(page, ...folds);
    for (const button of buttons) await press(page, button);
    await see(page, shows);
    await page.waitForSelector('.skeleton', { state: name === 'loading' ? 'visible' : 'detached' });

    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
      problems.push(`${name}: too wide`);
    problems.push(...(await page.evaluate(misfits)).map((misfit) => `${name}: ${misfit}`));
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      problems.push(
        ...(await seriousViolations(page)).map((violation) => `${name}, ${colorScheme}: ${violation}`),
      );
      await screenshot(page, `${device}-${colorScheme}-${name}`);
    }
  }
  expect(problems).toEqual([]);
});

test('a tap reads out the bar under the finger, and goes on doing so', async () => {
  const page = await open(views.overview.url, { viewport: { width: 320, height: 720 }, hasTouch: true });
  const plot = page.getByRole('slider', { name: 'Attempts over time' });
  const { width } = (await plot.boundingBox())!;
  for (const bar of [3, 20]) {
    await plot.tap({ position: { x: ((bar + 0.5) / 24) * width, y: 50 } });
    await see(page, 'no attempts');
    expect(await plot.getAttribute('aria-valuenow')).toBe(String(bar));
  }
  await screenshot(page, 'phone-light-tapped');
});
