import { expect, test } from '@jest/globals';
import type { Page, Route } from 'playwright-core';
import { Webhook } from 'standardwebhooks';
import { useHookline } from '../support/harness.js';
import { deferred } from '../support/until.js';
import {
  copy,
  fill,
  follow,
  linkFor,
  press,
  screenshot,
  see,
  seriousViolations,
  useBrowser,
} from './browser.js';

const hookline = useHookline();
const open = useBrowser();

/** Lets every change reach the server, and loses as many answers as `toLose` says. */
async function loseAnswers(page: Page, toLose: number, how: 'reset' | 'bad gateway' = 'reset') {
  const network = { toLose, keys: [] };
  await page.route('**/v1/**', async (route) => {
    if (route.request().method() === 'GET') return route.continue();
    network.keys.push(route.request().headers()['idempotency-key']);
    const response = await route.fetch();
    if (network.toLose-- <= 0) return route.fulfill({ response });
    return how === 'reset'
      ? route.abort('connectionreset')
      : route.fulfill({ status: 502, body: 'Bad gateway' });
  });
  return network;
}

const unconfirmed = 'It is not known whether this worked';

async function signatureCount(org, inbox) {
  const next = inbox.request(inbox.requests.length + 1);
  await org.emit();
  return (await next).headers['webhook-signature'].split(' ').length;
}

test('an endpoint whose answer is lost is added once, and its secret is shown', async () => {
  const org = await hookline.newOrg();
  const page = await open(`${await linkFor(org)}/new-endpoint`);
  const network = await loseAnswers(page, 1);
  await fill(page, 'URL', hookline.receiver.inbox().url);
  await press(page, 'Add endpoint');
  expect(await copy(page, 'Signing secret')).toMatch(/^whsec_/);
  expect(network.keys).toEqual([expect.any(String), network.keys[0]]);
  expect((await org.ok('GET', '/v1/webhooks')).webhooks).toHaveLength(1);
});

test("the user's own second try of an unconfirmed rotation is the same rotation", async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint();
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}/signing`);
  const network = await loseAnswers(page, Infinity, 'bad gateway');
  await press(page, 'Rotate secret');
  await press(page, 'Rotate');
  await see(page, unconfirmed);
  expect(await page.content()).not.toContain('was not rotated');
  await press(page, 'Cancel');

  network.toLose = 0;
  await press(page, 'Send test');
  await press(page, 'Send');
  await see(page, 'Your server answered HTTP 200');
  await press(page, 'Close');
  network.keys.pop();

  await press(page, 'Rotate secret');
  await press(page, 'Rotate');
  const secret = await copy(page, 'Signing secret');
  expect([new Set(network.keys).size, await signatureCount(org, inbox)]).toEqual([1, 2]);
  await press(page, 'I have stored the secret');

  await press(page, 'Rotate secret');
  await press(page, 'Rotate');
  expect(await copy(page, 'Signing secret')).not.toBe(secret);
  expect(new Set(network.keys).size).toBe(2);
});

test('an unconfirmed change that the user has since undone is made anew', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}/settings`);
  const network = await loseAnswers(page, Infinity);
  async function save(description: string, outcome: string | RegExp) {
    await fill(page, 'Description (optional)', description);
    await press(page, 'Save changes');
    await see(page, outcome);
    expect((await org.webhook(webhook)).description).toBe(description);
  }
  await save('one', unconfirmed);
  network.toLose = 0;
  await save('two', /^Saved$/);
  await save('one', /^Saved$/);
});

test('going back to the old value after an unconfirmed save is saved too', async () => {
  const { org, webhook } = await hookline.newEndpoint(200, { description: 'old' });
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}/settings`);
  const network = await loseAnswers(page, Infinity);
  await fill(page, 'Description (optional)', 'new');
  await press(page, 'Save changes');
  await see(page, unconfirmed);
  network.toLose = 0;
  await fill(page, 'Description (optional)', 'old');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  expect((await org.webhook(webhook)).description).toBe('old');
});

test('an unconfirmed endpoint that has since been deleted can be added again', async () => {
  const org = await hookline.newOrg();
  const page = await open(`${await linkFor(org)}/new-endpoint`);
  const network = await loseAnswers(page, Infinity);
  await fill(page, 'URL', hookline.receiver.inbox().url);
  await press(page, 'Add endpoint');
  await see(page, unconfirmed);
  const [{ id }] = (await org.ok('GET', '/v1/webhooks')).webhooks;
  await org.ok('DELETE', `/v1/webhooks/${id}`);

  network.toLose = 0;
  await press(page, 'Add endpoint');
  await see(page, 'Endpoint added');
  expect((await org.ok('GET', '/v1/webhooks')).webhooks).toHaveLength(1);
});

test('an unconfirmed endpoint is not added again with a changed field, and its secret is shown', async () => {
  const org = await hookline.newOrg();
  const [first, second] = [hookline.receiver.inbox(), hookline.receiver.inbox()];
  const page = await open(`${await linkFor(org)}/new-endpoint`);
  const network = await loseAnswers(page, Infinity);
  const urls = async () => (await org.ok('GET', '/v1/webhooks')).webhooks.map(({ url }) => url);
  await fill(page, 'URL', first.url);
  await press(page, 'Add endpoint');
  await see(page, unconfirmed);

  network.toLose = 0;
  await fill(page, 'URL', second.url);
  await press(page, 'Add endpoint');
  await see(page, `Your earlier try had added ${first.url}, without`);
  const secret = await copy(page, 'Signing secret');
  expect(await urls()).toEqual([first.url]);
  const event = await org.emit();
  const { text, headers } = await first.request();
  expect(new Webhook(secret).verify(text, headers)).toMatchObject({ id: event.id });

  await press(page, 'I have stored the secret');
  await press(page, 'Add endpoint');
  await see(page, 'Endpoint added');
  expect(await urls()).toEqual([second.url, first.url]);
});

test('a change whose dialog is closed, or whose link ends, is told as done, not done or not known', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}/settings`);
  /** Presses the buttons, and gives the request of their change, which is held. */
  async function begin(...buttons: string[]) {
    const held = deferred<Route>();
    await page.unrouteAll();
    await page.route('**/v1/**', (route) =>
      route.request().method() === 'GET' ? route.continue() : held.resolve(route),
    );
    for (const button of buttons) await press(page, button);
    return held.promise;
  }

  const pause = await begin('Pause endpoint', 'Pause');
  await page.keyboard.press('Escape');
  await see(page, 'Pause endpoint: still under way');
  await pause.continue();
  await see(page, 'Pause endpoint: done');
  expect((await org.webhook(webhook)).pausedAt).toBeDefined();
  expect(await seriousViolations(page)).toEqual([]);
  await screenshot(page, 'desktop-light-left-change', false);
  await press(page, 'Dismiss');

  const removal = await begin('Delete', 'Delete endpoint');
  await press(page, 'Cancel');
  await removal.fulfill({ status: 403, json: { error: { code: 'forbidden', message: 'Not now' } } });
  await see(page, 'Delete this endpoint: not done');

  await follow(page, 'Signing');
  const rotation = await begin('Rotate secret', 'Rotate');
  await rotation.fetch();
  await hookline.admin.ok('DELETE', `/v1/keys/${org.keyId}`);
  await page.route('**/v1/**', (route) => route.continue());
  await rotation.abort('connectionreset');
  await see(page, 'Rotate the signing secret: it is not known whether this worked');
  await see(page, 'open your webhook settings again');
});
