import { afterAll, afterEach, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { ulid } from 'ulid';
import { DAY, HOUR, MINUTE, SECOND, startOfMinute } from '../../src/rules/time.js';
import { emptyMinute, Minutes } from '../../src/store/reporting/minutes.js';
import { times } from '../support/expectations.js';
import { type Hookline, useHookline } from '../support/harness.js';
import { startReceiver } from '../support/receiver.js';
import { until } from '../support/until.js';
import { follow, press, screenshot, see, seriousViolations, useBrowser } from './browser.js';

const open = useBrowser();

const SHARED = 'hooks.example.com';
const receiver = await startReceiver();
afterAll(() => receiver.close());
const atShared = (url: string) => url.replace('127.0.0.1', SHARED);
const reach = {
  allow: [atShared(receiver.origin)],
  network: { resolver: async () => ({ addresses: ['127.0.0.1'], ttlSeconds: 0 }) },
};

// It has no worker until a test starts one.
const hookline = useHookline({ receiver, ...reach, env: { HOOKLINE_ROLES: 'api,gateway' } });
let worker: Hookline | undefined;

// The first screen is about everything, so no test may leave anything for the next.
afterEach(async () => {
  await worker?.stop();
  worker = undefined;
  for (const name of ['endpoints', 'deliveries', 'minutes']) await hookline.db.collection(name).deleteMany();
  await hookline.db.collection('processes').deleteOne({ _id: idleWorkerId });
});

const idleWorkerId = `prc_${ulid()}`;

/** A worker that has a heartbeat and gets nothing done. */
function addIdleWorker() {
  const beatAt = new Date(hookline.clock.now().getTime() + HOUR);
  return hookline.db.collection('processes').insertOne({ _id: idleWorkerId, isWorker: true, beatAt });
}

async function openConsole() {
  const page = await open('about:blank');
  let unanswered = 0;
  page.on('request', () => unanswered++);
  page.on('requestfinished', () => unanswered--).on('requestfailed', () => unanswered--);
  await page.clock.install();
  await page.goto((await hookline.admin.newConsoleLink()).url);

  /** Lets the page's own timer fire until it shows the text. */
  const refreshesTo = (text: string | RegExp) =>
    until(
      async () => {
        if (await page.getByText(text).first().isVisible()) return true;
        // Time that passes during a request would time it out.
        if (unanswered === 0) await page.clock.fastForward(10 * SECOND);
        return false;
      },
      { timeoutMs: 2 * MINUTE },
    );
  return { page, refreshesTo };
}

const figuresOf = (page: Page, card: string) =>
  page.locator('section', { has: page.getByRole('heading', { name: card, exact: true }) }).locator('dd');

test('the first screen follows an incident, and says whose it is', async () => {
  const { admin, clock, db } = hookline;
  const { org, inbox, webhook } = await hookline.newEndpoint(503);
  const event = await org.emit();
  const { page, refreshesTo } = await openConsole();
  await see(page, 'It is us: no worker is running.');
  await see(page, '1 delivery is waiting.');

  await addIdleWorker();
  await org.ok('POST', `/v1/webhooks/${webhook.id}/pause`);
  clock.advance(2 * MINUTE);
  await org.ok('POST', `/v1/webhooks/${webhook.id}/resume`);
  await refreshesTo('It may be them: 1 endpoint is backlogged.');
  clock.advance(10 * MINUTE);
  await refreshesTo(/It is us: Hookline is 1\d(\.\d)? min behind\./);
  await db.collection('processes').deleteOne({ _id: idleWorkerId });

  worker = await hookline.startPeer({ env: { HOOKLINE_ROLES: 'worker', HOOKLINE_RETRY_SCHEDULE: '1d' } });
  await org.attempted(webhook, event);
  await refreshesTo('In the last hour 1 of 1 attempt failed.');
  await refreshesTo('It is them: 1 endpoint is failing.');
  await see(page, inbox.url);

  await press(page, 'Pause all sending');
  await press(page, 'Pause');
  await see(page, 'It is us: all sending is paused.');
  expect((await admin.ok('GET', '/v1/overview')).sending.pausedAt).toBeDefined();
  await press(page, 'Resume all sending');
  await press(page, 'Resume');
  await see(page, 'It is them');

  inbox.answer = 200;
  await org.emit();
  await refreshesTo('It is neither');

  await admin.ok('DELETE', `/v1/keys/${org.keyId}`);
  await refreshesTo('It may be us: the end of an API key has disabled 1 endpoint');

  await page.route('**/v1/overview', (route) => route.fulfill({ status: 502, body: 'Bad gateway' }));
  await refreshesTo('It may be us: Hookline does not say how it stands.');
  expect(await page.getByText('the end of an API key').count()).toBe(0);
});

test('it shows how much earlier data is encrypted, until all is', async () => {
  const progress = hookline.db.collection('installation');
  await progress.insertOne({ _id: 'history', until: new Date(), place: 'events', done: 42, total: 100 });
  const { page, refreshesTo } = await openConsole();
  await see(page, 'Earlier data encrypted');
  expect(await figuresOf(page, 'Hookline').last().textContent()).toBe('42%');

  await progress.deleteOne({ _id: 'history' });
  await addIdleWorker();
  await refreshesTo('It is neither');
  expect(await page.getByText('Earlier data encrypted').count()).toBe(0);
});

test.each([500, 410])(
  'a shared host that answers %i is named as the cause, and resent to alone',
  async (status) => {
    worker = await hookline.startPeer({
      ...reach,
      env: { HOOKLINE_ROLES: 'worker', HOOKLINE_RETRY_SCHEDULE: '1s,1s,1d' },
    });
    const hit = await Promise.all(
      times(4, async () => {
        const [org, inbox] = [await hookline.newOrg(), receiver.inbox(status)];
        return { org, inbox, webhook: await org.register({ url: atShared(inbox.url) }) };
      }),
    );
    const healthy = await hookline.newEndpoint();
    const failed = await Promise.all(hit.map(({ org }) => org.emit()));
    const attempts = status === 500 ? 3 : 1;
    await Promise.all(hit.map(({ org, webhook }, n) => org.attempted(webhook, failed[n], attempts)));
    const later = await Promise.all(hit.map(({ org }) => org.emit()));
    if (status === 500)
      await Promise.all(hit.map(({ org, webhook }, n) => org.attempted(webhook, later[n], attempts)));
    await healthy.org.delivery(healthy.webhook, await healthy.org.emit());
    const refused = hit.flatMap(({ inbox }) => inbox.ids).length;
    expect(refused).toBe(status === 500 ? 24 : 4);

    const { page, refreshesTo } = await openConsole();
    await page.setViewportSize({ width: 1366, height: 650 });
    await refreshesTo(`In the last hour ${refused} of ${refused + 1} attempts failed.`);
    await see(
      page,
      `It is them: ${SHARED} ${status === 500 ? 'is failing' : 'has failed'} for 4 endpoints of 4 orgs.`,
    );
    await see(page, 'your network reaches it');
    const resend = page.getByRole('link', { name: `Resend to ${SHARED}` });
    const row = page.getByRole('listitem').filter({ has: resend });
    expect(await row.textContent()).toMatch(
      new RegExp(`answered ${status}.*Acme, Acme, Acme and 1 more org`),
    );
    await refreshesTo('Last 5 minutes');
    for (const shown of [row, page.locator('.busiest tbody tr').first()]) {
      const { y, height } = (await shown.boundingBox())!;
      expect(y + height).toBeLessThan(650);
    }
    await screenshot(page, `console-1366-host-${status}`, false);

    for (const { inbox } of hit) inbox.answer = 200;
    await resend.click();
    if (status === 410) {
      await press(page, 'Enable them first');
      await press(page, 'Count');
      await press(page, 'Enable 4 endpoints');
      expect(await page.getByRole('dialog').getByRole('link', { name: 'Acme' }).count()).toBe(4);
      await press(page, 'Yes, enable');
      await follow(page, 'Resend what they missed');
    }
    await press(page, 'Count');
    await press(page, 'Resend 8 deliveries');
    await press(page, 'Yes, resend');
    await see(page, '8 arrived, 0 not yet, 0 failed again.');
    await see(page, 'Completed');
    const arrived = hit.map(({ inbox }) => inbox.ids.slice(refused / 4).sort());
    expect(arrived).toEqual(hit.map((_, n) => [failed[n].id, later[n].id]));
    expect(healthy.inbox.ids).toHaveLength(1);

    const trailOf = async ({ org }) =>
      (await org.ok('GET', '/v1/audit')).entries.filter(({ action }) => action === 'operation.resend');
    expect(await trailOf(hit[0])).toMatchObject([{ actor: { kind: 'console' } }]);
    expect(await trailOf(healthy)).toEqual([]);
  },
);

test('with 300 failing orgs it makes six requests, sums their figures, and lists the worst first', async () => {
  const { db, clock } = hookline;
  const { webhook } = await hookline.newEndpoint();
  const endpoint = await db.collection('endpoints').findOne({ _id: webhook.id });
  const org = await db.collection('orgs').findOne({ _id: endpoint.orgId });
  const now = clock.now().getTime();
  const numbered = (id: string, n: number) => id.slice(0, -3) + String(n).padStart(3, '0');
  const orgs = times(300, (n) => ({ ...org, _id: `o${n}`, publicId: `o${n}`, position: `p${n}` }));
  await db.collection('orgs').insertMany(orgs);
  await db.collection('endpoints').deleteOne({ _id: webhook.id });
  await db.collection('endpoints').insertMany(
    orgs.map(({ _id }, n) => ({
      ...endpoint,
      _id: numbered(webhook.id, n),
      orgId: _id,
      url: `https://shop${n}.example.com/`,
      host: `shop${n}.example.com`,
      health: {
        failingSince: new Date(now - DAY + ((n + 150) % 300) * MINUTE),
        lastFailure: { error: 'Connecting timed out', wasAnswered: false, minute: new Date(now) },
      },
    })),
  );
  await addIdleWorker();
  const minute = (agoMs: number, counts: object) => ({
    ...emptyMinute(startOfMinute(new Date(now - agoMs))),
    ...counts,
  });
  await new Minutes(db).raiseTo(
    [
      minute(5 * HOUR, { succeeded: 600, firstAttempts: 600, totalDelayMs: 600 * 800, maxDelayMs: 3 * HOUR }),
      minute(20 * MINUTE, { succeeded: 600, firstAttempts: 600, totalDelayMs: 600 * 200, maxDelayMs: 900 }),
      // Retries alone, which have no delay.
      minute(0, { succeeded: 60, failed: 540 }),
    ],
    'worker',
  );

  const page = await open('about:blank');
  const requests: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  // Holds back every refresh, so that what is counted is one load.
  await page.addInitScript(() => Object.defineProperty(document, 'hidden', { value: true }));
  await page.goto((await hookline.admin.newConsoleLink()).url);
  await see(page, 'It may be us: 90% of the attempts in the last 5 minutes failed.');
  await see(page, '300 hosts of 300 orgs give no answer');
  expect(await figuresOf(page, 'Last hour').allTextContents()).toEqual(['20', '45%', '200 ms', '900 ms']);
  expect(await figuresOf(page, 'Last day').allTextContents()).toEqual(['1.3', '30%', '500 ms', '3 h']);
  const listed = () => page.getByRole('link', { name: /^https:.*example\.com/ }).allTextContents();
  const urls = (count: number, numberOf: (n: number) => number) =>
    times(count, (n) => `https://shop${numberOf(n)}.example.com/`);
  expect(await listed()).toEqual(urls(10, (n) => 150 + n));
  await page.waitForLoadState('networkidle');
  expect(requests.filter((url) => url.includes('/v1/'))).toHaveLength(6);

  await follow(page, 'Failing 50+');
  await see(page, 'shop299.');
  expect(await listed()).toEqual(urls(25, (n) => 299 - n));
  await follow(page, 'Older');
  await see(page, 'shop274.');
  expect(await listed()).toEqual(urls(25, (n) => 274 - n));

  // The same failures are not ours once the hosts answer.
  await db.collection('endpoints').updateMany({}, { $set: { 'health.lastFailure.wasAnswered': true } });
  await follow(page, 'Overview');
  await see(page, 'It is them: at least 50 endpoints are failing.');
});

test('a running operation is still listed after a reload, and can be stopped', async () => {
  const { admin } = hookline;
  const org = await hookline.newOrg();
  await org.emitMany(3);
  const started = await admin.ok('POST', '/v1/operations', { action: 'erase', filter: { orgId: org.orgId } });
  const page = await open(`${(await admin.newConsoleLink()).url}/operations`);
  await see(page, 'Running');
  await page.reload();
  await follow(page, 'Erase events');
  await page.getByRole('progressbar').waitFor();
  await screenshot(page, 'console-1280-running');
  expect(await seriousViolations(page)).toEqual([]);
  await press(page, 'Stop');
  await see(page, 'What it had done stays done.');
  expect(await org.ok('GET', `/v1/operations/${started.id}`)).toMatchObject({ status: 'stopped', done: 0 });
});
