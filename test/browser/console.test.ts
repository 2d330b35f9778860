import { afterAll, describe, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { HOUR } from '../../src/rules/time.js';
import { useHookline } from '../support/harness.js';
import { startReceiver } from '../support/receiver.js';
import { deferred, until } from '../support/until.js';
import { fill, follow, press, screenshot, see, useBrowser } from './browser.js';

const host = await startReceiver();
afterAll(() => host.close());
const hookline = useHookline({
  env: { HOOKLINE_RETRY_SCHEDULE: '1d', HOOKLINE_FRAME_ANCESTORS: host.origin, HOOKLINE_ORG_GRACE: '7d' },
});
const open = useBrowser();

const markup = '<img src=x onerror=alert(1)>';

async function openAt(path: string, link = {}) {
  return open(`${(await hookline.admin.newConsoleLink(link)).url}/${path}`);
}

async function search(page: Page, text: string) {
  await fill(page, 'Org, host, endpoint ID, event ID or tag', text);
  await page.keyboard.press('Enter');
}

const choose = (page: Page, action: string) => page.getByRole('radio', { name: action }).check();

describe('the link', () => {
  test('is the only token that the page sends, and any other leaves the address', async () => {
    const org = await hookline.newOrg();
    const link = await hookline.admin.newConsoleLink();
    const page = await open('about:blank');
    const sent = new Set<string>();
    page.on('request', (request) => sent.add(request.headers().authorization ?? 'none'));
    const base = `${hookline.httpUrl}/console/`;
    for (const token of [
      hookline.adminKey,
      org.token,
      (await org.newLink()).token,
      link.token.slice(0, -1),
    ]) {
      // The first comes with the page, and the others are pasted over a link that works.
      await page.goto(`${base}#${token}`);
      await see(page, 'This is not a link to this page');
      await page.waitForFunction(() => history.state?.token === 'refused');
      expect(page.url()).toBe(`${base}#/`);
      await page.goto(`${link.url}/operations`);
      await see(page, 'New operation');
    }
    expect([...sent].sort()).toEqual([`Bearer ${link.token}`, 'none']);
  });

  test('says how to get a new one once it has expired', async () => {
    const page = await openAt('operations');
    await see(page, 'New operation');
    hookline.clock.advance(HOUR);
    await page.reload();
    await see(page, 'This link has expired');
    await see(page, 'Run “hookline console”');
  });

  test('cannot be framed, even by an origin that may frame the portal', async () => {
    const links = [await (await hookline.newOrg()).newLink(), await hookline.admin.newConsoleLink()];
    const frames = links.map(({ url }) => `<iframe src="${url}"></iframe>`).join('');
    const { url } = host.inbox((_, response) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end(frames),
    );
    const page = await open('about:blank');
    const refusal = page.waitForEvent('console', (message) =>
      message.text().includes("frame-ancestors 'none'"),
    );
    await page.goto(url);
    await refusal;
    await see(page.frameLocator('iframe >> nth=0'), 'No endpoints yet');
    expect(page.frames().filter((frame) => frame.url().includes('/console/'))).toEqual([]);
  });

  test('offers no change if it is read-only', async () => {
    const { org, webhook } = await hookline.newEndpoint(500);
    const event = await org.emit('a', {}, { tags: ['read-only'] });
    const delivery = await org.attempted(webhook, event);
    const { url } = await hookline.admin.newConsoleLink({ readOnly: true });
    const page = await open('about:blank');
    const changes = /^(Pause|Resume|Cancel|Erase|Act|New|Enable|Retry|Replay|Send|Add|Stop)\b/;
    for (const [path, shows] of [
      ['overview', webhook.url],
      ['trouble?state=disabled', 'Every endpoint that is disabled'],
      ['find?text=read-only', event.id],
      [`orgs/${org.orgId}/endpoints/${webhook.id}`, event.id],
      [`orgs/${org.orgId}/events/${event.id}`, 'View delivery'],
      [`orgs/${org.orgId}/deliveries/${delivery.id}`, 'Request body'],
      ['operations', 'work in bulk'],
      ['new-operation', 'There is no such page'],
    ]) {
      await page.goto(`${url}/${path}`);
      await see(page, shows);
      const offered = await page.locator('.button').allTextContents();
      expect([path, offered.filter((name) => changes.test(name))]).toEqual([path, []]);
    }
  });
});

test('an org with an awkward id and name is found, paused until a time, and audited, all as text', async () => {
  const { admin } = hookline;
  const [id, name] = ['a/b#c%2F?d=<b>&', `Ærø ${markup}`];
  await admin.ok('POST', '/v1/orgs', { id, name });
  await admin.ok('POST', '/v1/orgs', { id: `${id}2`, name: 'Newer' });
  const org = await admin.newKey(id);
  const webhook = await org.register(hookline.receiver.inbox());
  const stored = () => admin.ok('GET', `/v1/orgs/${encodeURIComponent(id)}`);

  const page = await openAt('find', { actor: markup });
  await search(page, ` ${id} `);
  await see(page, 'No event has exactly this ID or tag');
  await see(page, 'Newer');
  expect(await page.locator('.row-link').allTextContents()).toEqual([name, 'Newer']);
  await search(page, 'ærø <IMG');
  await page.getByText('Newer').waitFor({ state: 'detached' });
  await follow(page, name);
  await page.getByText(webhook.url).click();
  await page.reload();
  await press(page, 'Pause endpoint');
  await press(page, 'Pause');
  await see(page, 'Resume endpoint');
  expect((await org.webhook(webhook)).pausedBy).toBe('webhook');

  await press(page, 'Pause org');
  await fill(page, 'Until (optional)', '2020-01-01T10:00');
  await press(page, 'Pause');
  await see(page, 'must be in the future');
  await fill(page, 'Until (optional)', '2099-01-01T10:00');
  await press(page, 'Pause');
  await see(page, 'Paused until Jan 1, 2099, 10:00 AM');
  expect((await stored()).pausedUntil).toBe('2099-01-01T04:30:00.000Z');
  await press(page, 'Resume org');
  await press(page, 'Resume');
  await see(page, 'Pause org');
  expect((await stored()).pausedAt).toBeUndefined();

  await follow(page, 'Audit trail');
  await see(page, `Console: ${markup}`);
  const actions = () => page.locator('.entries strong').allTextContents();
  expect(await actions()).toEqual([
    'org.resume',
    'org.pause',
    'webhook.pause',
    'webhook.create',
    'key.create',
    'org.create',
  ]);
  for (const [label, value, shows] of [
    ['By key ID', org.keyId, ['webhook.create']],
    ['Resource ID', id, ['org.resume', 'org.pause', 'org.create']],
    ['Until', '2020-01-01T10:00', []],
    ['From', '2099-01-01T10:00', []],
  ] as const) {
    await fill(page, label, value);
    await press(page, 'Search');
    await until(
      async () =>
        (await page.locator('.skeleton').count()) === 0 && String(await actions()) === String(shows),
    );
    await page.goBack();
    await see(page, 'key.create');
  }
  await fill(page, 'Org ID', 'nobody');
  await press(page, 'Search');
  await see(page, 'No org has this ID');
  expect(await page.locator('img, b').count()).toBe(0);
});

test('a named operator’s link changes an org’s settings and restores it, and other links offer neither', async () => {
  const { admin } = hookline;
  const org = await hookline.newOrg();
  const settings = async () => (await admin.ok('GET', `/v1/orgs/${org.orgId}`)).settings;
  const { url } = await (await admin.newOperator()).newConsoleLink({ actor: 'on-call' });
  const page = await open(`${url}/orgs/${org.orgId}/settings`);
  await fill(page, 'Most active endpoints', 'many');
  await press(page, 'Save');
  await page.locator('[aria-invalid=true]').waitFor();
  await fill(page, 'Most active endpoints', '50');
  await fill(page, 'Retention', '7d');
  await press(page, 'Save');
  await see(page, 'A retention of 7d removes 0 events now');
  expect(await settings()).toBeUndefined();
  await press(page, 'Shorten it and save');
  await see(page, /^Saved$/);
  expect(await settings()).toEqual({ maxEndpoints: 50, retention: '7d' });
  await fill(page, 'Retention', '');
  await press(page, 'Save');
  await see(page, /^Saved$/);
  expect(await settings()).toEqual({ maxEndpoints: 50 });
  await follow(page, 'Usage');
  await see(page, '0 of 50');
  await follow(page, 'Audit trail');
  await see(page, 'Console: on-call (by the key Ada)');
  const { entries } = await (await org.newLink()).ok('GET', '/v1/audit');
  expect(JSON.stringify(entries)).not.toContain('Ada');

  const unnamed = await openAt(`orgs/${org.orgId}/settings`);
  await see(unnamed, 'No limit (default)');
  await admin.deleteOrg(org.orgId);
  await unnamed.reload();
  await see(unnamed, 'Kept until');
  expect(await unnamed.getByRole('button', { name: 'Restore' }).count()).toBe(0);
  await follow(page, 'Find');
  await press(page, 'Restore');
  await press(page, 'Restore it');
  await see(page, 'Resume org');
  expect(await settings()).toEqual({ maxEndpoints: 50 });
});

test('a link with hidden data finds an endpoint by its id or host, and offers nothing that it would be refused', async () => {
  const { org, webhook } = await hookline.newEndpoint(410);
  await org.attempted(webhook, await org.emit());
  const page = await openAt(`find?text=${webhook.id}`, { hideData: true });
  await see(page, 'Data hidden');
  await page.getByTitle(org.orgId).waitFor();
  await search(page, webhook.url);
  await see(page, 'The endpoint answered 410');
  await follow(page, 'Resend to this host');
  expect(await page.getByRole('radio').count()).toBe(3);
  await see(page, 'Time zone: GMT+5:30');
  await fill(page, 'Endpoint ID', webhook.id);
  await page.getByLabel('Also send missed events').waitFor({ state: 'detached' });
  await fill(page, 'From', '2020-01-01T00:00');
  await press(page, 'Count');
  await press(page, 'Resend 1 delivery');
  await press(page, 'Yes, resend');
  await see(page, 'All skipped');
});

test('a failing endpoint is paused and resumed from its list, by keyboard', async () => {
  const { org, webhook } = await hookline.newEndpoint(500);
  await org.attempted(webhook, await org.emit());
  await until(async () => (await org.webhook(webhook)).failingSince);
  const page = await openAt('trouble');
  const row = page.getByRole('listitem').filter({ has: page.getByTitle(org.orgId) });
  await see(row, 'The endpoint answered 500');
  await row.getByRole('link', { name: 'Acme' }).focus();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.getByLabel('Until (optional)').waitFor();
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await row.getByText('Paused by the operator').waitFor();
  expect(await org.webhook(webhook)).toMatchObject({ pausedBy: 'webhook', pausedByAdmin: true });

  await page.keyboard.press('Enter');
  await see(page, 'Resume endpoint?');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await row.getByRole('button', { name: 'Pause endpoint' }).waitFor();
  expect((await org.webhook(webhook)).pausedAt).toBeUndefined();
});

test('an event is found by tag or id, and is cancelled and erased only after a confirmation', async () => {
  const org = await hookline.newOrg();
  const tag = `order/#%1 ${markup}`;
  const event = await org.emit('order.paid', { email: 'a@example.com' }, { tags: [tag] });
  const stored = () => org.ok('GET', `/v1/events/${event.id}`);
  const page = await openAt(`find?text=${event.id}`);
  await see(page, tag);
  await search(page, tag);
  await see(page, 'Act on this tag');
  await follow(page, 'order.paid');
  await see(page, 'a@example.com');

  await press(page, 'Erase event');
  await press(page, 'Go back');
  await press(page, 'Cancel event');
  expect(await stored()).toEqual(event);
  await press(page, 'Cancel it');
  await see(page, /^Cancelled$/);
  expect(await stored()).toEqual({ ...event, cancelledAt: expect.any(String) });

  await press(page, 'Erase event');
  await press(page, 'Erase it');
  await see(page, /^Erased$/);
  expect((await stored()).data).toBeUndefined();
  expect(await page.content()).not.toMatch(/a@example\.com|Erase event|Cancel event/);
});

describe('an operation', () => {
  test('is counted first, takes only what was counted, tells of what came later, and starts once if its answer is lost', async () => {
    const { org, inbox, webhook } = await hookline.newEndpoint();
    const events = [await org.emit('a.one')];
    await org.delivery(webhook, events[0]);
    await org.ok('POST', `/v1/webhooks/${webhook.id}/pause`);
    events.push(await org.emit('a.two'), await org.emit('b'));
    const page = await openAt('new-operation');
    await choose(page, 'Cancel events');
    await press(page, 'Count');
    await see(page, 'must not be empty');
    await fill(page, 'Org ID', org.orgId);
    await press(page, 'Count');
    await see(page, 'Cancel 3 events');
    await fill(page, 'Event type', 'a.*');
    await page.getByText('Cancel 3 events').waitFor({ state: 'detached' });

    // An edit also voids a count that has not arrived yet.
    const [arrived, edited] = [deferred(), deferred()];
    const holdBack = (route) => (arrived.resolve(), edited.promise.then(() => route.continue()));
    await page.route('**/v1/operations', holdBack, { times: 1 });
    await press(page, 'Count');
    await arrived.promise;
    await choose(page, 'Erase events');
    edited.resolve();
    await page.getByRole('button', { name: 'Count', disabled: false }).waitFor();
    expect(await page.getByRole('region', { name: 'Count' }).count()).toBe(0);

    await press(page, 'Count');
    await see(page, '2 events matched');
    events.push(await org.emit('a.late'));
    await press(page, 'Erase 2 events');
    await see(page.getByRole('dialog'), '1 more event has come since the count');
    await see(page.getByRole('dialog'), '1 event had been delivered already');
    await screenshot(page, 'console-1280-later-dialog', false);
    events.push(await org.emit('a.later'));
    const loseAnswer = (route) => route.fetch().then(() => route.abort('connectionreset'));
    await page.route('**/v1/operations', loseAnswer, { times: 1 });
    await press(page, 'Yes, erase');
    await see(page, '2 more events have come since the count');
    await see(page, '2 of 2 events done');
    expect(await page.getByText('Completed', { exact: true }).count()).toBe(0);
    await screenshot(page, 'console-1280-later');

    const after = await Promise.all(events.map(({ id }) => org.ok('GET', `/v1/events/${id}`)));
    expect(after.map(({ erasedAt }) => erasedAt !== undefined)).toEqual([true, true, false, false, false]);
    const { operations } = await org.ok('GET', '/v1/operations');
    expect(operations.filter(({ dryRun }) => !dryRun)).toHaveLength(1);

    // An operation that is opened afresh does not know that its range had no end, and counts on request.
    await page.goto(page.url().replace('?openEnded=true', ''));
    await follow(page, 'Count later events');
    await see(page, '2 more events have come since the count');

    // "Go back" does not take back a request that is under way, and the page says so.
    await follow(page, 'Erase those too');
    await press(page, 'Count');
    await press(page, 'Erase 2 events');
    await see(page, 'No more had come');
    const wentBack = deferred();
    await page.route('**/v1/operations', (route) => wentBack.promise.then(() => route.continue()), {
      times: 1,
    });
    await press(page, 'Yes, erase');
    await press(page, 'Go back');
    await see(page, /Start to erase 2 events: still under way/);
    wentBack.resolve();
    await see(page, /^Completed$/);
    await org.ok('POST', `/v1/webhooks/${webhook.id}/resume`);
    await org.drained(webhook);
    expect(inbox.ids).toEqual([events[0].id, events[2].id]);
  });

  test('enables endpoints under another key, and resends what they missed', async () => {
    const { admin } = hookline;
    const { org, inbox, webhook } = await hookline.newEndpoint();
    const successor = await admin.newKey(org.orgId);
    await admin.ok('DELETE', `/v1/keys/${org.keyId}`);
    const missed = await successor.emit();

    const page = await openAt(`new-operation?orgId=${org.orgId}`);
    await fill(page, 'Tag', 'typed for another action');
    await choose(page, 'Enable endpoints');
    await page.getByLabel('Disabled because').selectOption('Key revoked');
    await fill(page, 'Under the key', successor.keyId);
    await press(page, 'Count');
    await press(page, 'Enable 1 endpoint');
    await press(page, 'Yes, enable');
    await see(page, '1 of 1 endpoint done');
    expect(await successor.webhook(webhook)).toMatchObject({ status: 'active', keyId: successor.keyId });

    await page.goBack();
    await fill(page, 'Endpoint ID', webhook.id);
    await page.getByLabel('Also send missed events').check();
    await press(page, 'Count');
    await see(page, 'is required for resend');
    await fill(page, 'From', '2020-01-01T00:00');
    await press(page, 'Count');
    await press(page, 'Resend 1 delivery');
    await press(page, 'Yes, resend');
    expect((await inbox.request()).id).toBe(missed.id);
  });
});
