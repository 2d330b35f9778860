// The receiver also stands in for a public host: its name resolves to loopback, and port 443 leads to a TLS front.
import { execFile } from 'node:child_process';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { promisify } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { dialDirectly } from '../../src/egress/connect/dial.js';
import { createAuthority, createCertificate, createClientCertificate } from '../support/certificates.js';
import { useHookline } from '../support/harness.js';
import { listenOnLoopback } from '../support/ports.js';
import type { Inbox } from '../support/receiver.js';
import { Consumer, type Tenant } from '../support/rest.js';
import { deferred, until } from '../support/until.js';
import {
  copy,
  fill,
  follow,
  linkFor,
  press,
  refresh,
  screenshot,
  see,
  seriousViolations,
  unfold,
  useBrowser,
} from './browser.js';

const [LOOPBACK, HOST] = ['127.0.0.1', 'hooks.example.com'];
const principal = 'arn:aws:iam::210987654321:role/sender';
const markup = '<img/src=x/onerror=alert(1)>&amp;';

const authority = await createAuthority();
const presented: unknown[] = [];
const front = createServer(
  {
    ...(await createCertificate([HOST], { issuer: authority })),
    requestCert: true,
    rejectUnauthorized: false,
  },
  (socket) => {
    presented.push(socket.getPeerCertificate().subject?.CN);
    pipeline(
      socket,
      connect(Number(new URL(hookline.receiver.origin).port), LOOPBACK),
      socket,
      () => undefined,
    );
  },
);
const frontPort = await listenOnLoopback(front);
afterAll(() => void front.close());

const hookline = useHookline({
  env: {
    HOOKLINE_RETRY_SCHEDULE: '1h,1h,1h',
    HOOKLINE_DESTINATION_KINDS: 'sqs,event_bridge,s3,rabbitmq',
    HOOKLINE_AWS_PRINCIPAL: principal,
  },
  network: {
    resolver: async () => ({ addresses: [LOOPBACK], ttlSeconds: 0 }),
    isPublic: (address) => address === LOOPBACK,
    dial: (_address, port, signal) => dialDirectly(LOOPBACK, port === 443 ? frontPort : port, signal),
  },
});
const open = useBrowser();

const inPublic = (inbox: Inbox) => `https://${HOST}${new URL(inbox.url).pathname}`;
const openAt = async (org: Tenant, path: string, link = {}) => open(`${await linkFor(org, link)}/${path}`);
const buttonsOf = (page: Page) => page.getByRole('button').allTextContents();

async function save(page: Page, button = 'Save changes') {
  await press(page, button);
  await see(page, /^Saved$/);
}

/** The labels of the fields that the form refuses. */
async function refusedBy(page: Page, button = 'Save changes') {
  await press(page, button);
  await page.locator('[aria-invalid=true]:focus').waitFor();
  return page.locator('.field:has([aria-invalid=true]) > label').allTextContents();
}

test('answers are kept with one click, and read as text after a retry and a test', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox((_, response) => void response.writeHead(422).end(markup));
  const webhook = await org.register({ url: inPublic(inbox) }, { tls: { ca: authority.cert } });
  const path = `deliveries/${(await org.attempted(webhook, await org.emit())).id}`;
  const page = await openAt(org, path);

  await press(page, 'Keep answers');
  await see(page, 'Answers are kept from now on');
  await press(page, 'Retry now');
  await see(page, markup);
  expect(inbox.requests).toHaveLength(2);
  expect(await seriousViolations(page)).toEqual([]);
  await screenshot(page, 'desktop-light-answer');
  await follow(page, 'Deliveries');
  await press(page, 'Send test');
  await press(page, 'Send');
  await see(page.getByRole('dialog'), markup);
  expect(await page.locator('img').count()).toBe(0);
  await screenshot(page, 'desktop-light-test-answer');

  inbox.answer = (_, response) => void response.writeHead(301, { location: '/moved/T0K3N?key=1' }).end();
  await press(page, 'Send');
  await see(page, `It leads to https://${HOST}/moved/[redacted]. Use the address`);

  await page.goto(`${await linkFor(org, { readOnly: true })}/${path}`);
  await see(page, 'This link cannot read what the server said');
  await see(page, 'Request body');
  expect(await buttonsOf(page)).not.toContain('Retry now');
});

test('a pause holds deliveries until it is resumed, the operator’s cannot be lifted, and both are on record', async () => {
  const [org, inbox] = [await hookline.admin.newOrg(), hookline.receiver.inbox()];
  const webhook = await org.register(inbox);
  const path = `/v1/webhooks/${webhook.id}`;
  const page = await openAt(org, `endpoints/${webhook.id}`, { actor: markup });

  await press(page, 'Pause endpoint');
  await fill(page, 'Until (optional)', '2099-01-01T10:00');
  await press(page, 'Pause');
  await see(page, 'Its deliveries wait until Jan 1, 2099, 10:00 AM');
  await org.emit();
  await press(page, 'Resume endpoint');
  expect((await org.webhook(webhook)).pausedUntil).toBe('2099-01-01T04:30:00.000Z');
  expect(inbox.requests).toEqual([]);
  await press(page, 'Resume');
  await inbox.request();

  await org.ok('PATCH', path, { description: markup, headers: { 'X-Token': 'secret' }, rateLimit: 5 });
  await hookline.admin.ok('POST', `${path}/pause?orgId=${org.orgId}`, {});
  await refresh(page);
  await see(page, 'only our team can resume it');
  expect((await buttonsOf(page)).filter((name) => /Pause|Resume/.test(name))).toEqual([]);

  const deeds = () => page.locator('.entries strong').allTextContents();
  const own = ['paused', 'edited', 'resumed', 'paused', 'added'].map((verb) => `Endpoint ${verb}`);
  await follow(page, 'History');
  await page.getByText('Description, Custom headers, Requests a second').click();
  for (const text of [
    'by our team',
    `by ${markup}`,
    `by the API key …${org.keyId.slice(-6)}`,
    'X-Token: hidden',
  ])
    await see(page, text);
  expect(await deeds()).toEqual(own);
  await follow(page, 'Activity');
  await see(page, 'API key created');
  expect(await deeds()).toEqual([...own, 'API key created', 'Account set up for webhooks']);
  await page.getByLabel('Also list each link').click();
  await see(page, 'Link to this page made');
  expect(await page.locator('body').textContent()).not.toMatch(/hookline|redacted/i);
  expect(await page.locator('img').count()).toBe(0);
});

test('events are found by tag', async () => {
  const org = await hookline.newOrg();
  const tagged = await org.emit('order.shipped', {}, { tags: ['order:1', markup] });
  const other = await org.emit('order.placed', {}, { tags: ['order:12', markup] });
  const page = await openAt(org, 'events');
  await see(page, other.id);
  await fill(page, 'Tag', ' order:1 ');
  await press(page, 'Search');
  await page.getByText(other.id).waitFor({ state: 'detached' });
  await follow(page, tagged.type);
  await follow(page, markup);
  await see(page, other.id);
  expect(await page.getByLabel('Tag', { exact: true }).inputValue()).toBe(markup);
});

test('an endpoint is added with folded options, which take effect, and a filter keeps every digit', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox(409);
  const page = await openAt(org, 'new-endpoint');
  const bodies: string[] = [];
  page.on('request', (request) => request.postData() && bodies.push(request.postData()!));
  const filter = (id: string) => `{"shop": {"oneOf": [${id}]}}`;

  await fill(page, 'URL', inbox.url);
  expect(await page.locator('.field > label:visible').allTextContents()).toEqual([
    'URL',
    'Description (optional)',
    'Contact email (optional)',
  ]);
  await unfold(
    page,
    'More options',
    'Filter and channels',
    'Custom headers',
    'Your server’s answers',
    'Order and limits',
  );
  await fill(page, 'Filter', '{"data.shop": {"oneOf": [1]}}');
  await see(page, 'Unless that has a field named “data”, write “shop”.');
  await fill(page, 'Filter', '{"shop": {"oneOf": 1}}');
  await fill(page, 'Channels', 'eu, us\n');
  await press(page, 'Add a header');
  await page.keyboard.type('X-Team');
  await fill(page, 'Header value', ' billing ');
  await fill(page, 'Status codes that count as delivered', '409');
  await page.getByLabel('One at a time').check();
  await fill(page, 'Requests a second', '1,000');
  await fill(page, 'Requests at once', 'few');
  expect(await refusedBy(page, 'Add endpoint')).toEqual(['Requests at once']);
  await fill(page, 'Requests at once', '');
  await page.getByText('Filter and channels').click();
  await page.getByText('More options').click();
  expect(await refusedBy(page, 'Add endpoint')).toEqual(['Filter']);
  await see(page, 'At “shop.oneOf”: oneOf takes a list');
  await fill(page, 'Filter', filter('1152921506151679041'));
  await press(page, 'Add endpoint');
  await press(page, 'I have stored the secret');
  expect(
    Object.keys(JSON.parse(bodies.at(-1)!))
      .sort()
      .join(),
  ).toBe('channels,filter,headers,ordered,rateLimit,successCodes,url');

  await follow(page, 'Settings');
  const stored = await page.getByLabel('Filter', { exact: true }).inputValue();
  await fill(page, 'Filter', stored.replace('79041', '79042'));
  await save(page);
  const [webhook] = (await org.ok('GET', '/v1/webhooks')).webhooks;
  expect(webhook).toMatchObject({ channels: ['eu', 'us'], ordered: true, rateLimit: 1000 });
  const emit = (shop: string, channel: string) =>
    org.ok('POST', '/v1/events', `{"type":"a","channels":["${channel}"],"data":{"shop":${shop}}}`);
  expect((await emit('1152921506151679041', 'us')).deliveryCount).toBe(0);
  expect((await emit('1152921506151679042', 'asia')).deliveryCount).toBe(0);
  const { event } = await emit('1152921506151679042', 'us');
  expect(await org.delivery(webhook, event)).toMatchObject({ status: 'delivered', lastStatusCode: 409 });
  expect(inbox.requests[0].headers['x-team']).toBe('billing');

  for (const label of ['Filter', 'Channels', 'Requests a second']) await fill(page, label, '');
  await save(page);
  expect((await emit('1', 'asia')).deliveryCount).toBe(1);
  expect((await org.webhook(webhook)).rateLimit).toBeUndefined();
});

test('credentials and certificates reach the receiver, stay through edits, and are asked for when an address changes', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox();
  const issuing = (token: string) =>
    hookline.receiver.inbox((_, response) => {
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ access_token: token, token_type: 'Bearer' }));
    });
  const [first, second] = [issuing('first'), issuing('second')];
  const client = await createClientCertificate('shop');
  const webhook = await org.register({ url: inPublic(inbox) });
  const page = await openAt(org, `endpoints/${webhook.id}/settings`);
  const choose = (label: string, buffer: Buffer) =>
    page
      .getByLabel(`Choose a file for ${label}`)
      .setInputFiles({ name: 'chosen', mimeType: 'text/plain', buffer });
  const basic = (pair: string) => `Basic ${btoa(pair)}`;
  async function saveAndSend() {
    await save(page);
    expect(
      await org.delivery(webhook, await org.emit(), ({ attempts }) => attempts.length > 0),
    ).toMatchObject({ status: 'delivered' });
    return inbox.requests.at(-1)!.headers.authorization;
  }

  await unfold(page, 'Authentication', 'Certificates');
  await page.getByLabel('How we sign in').selectOption('Basic');
  await fill(page, 'User name', 'ann');
  await fill(page, 'Password', ' pass word');
  await fill(page, 'Client certificate', client.cert);
  await choose('Private key', Buffer.from([0x30, 0x82, 1]));
  await see(page, 'could not be read as PEM');
  await choose('Private key', Buffer.from(client.key));
  await choose('Certificate authority', Buffer.from(`\ufeff${authority.cert}`, 'utf16le'));
  for (const label of ['Private key', 'Certificate authority'])
    await until(() => page.getByLabel(label, { exact: true }).inputValue());
  expect(await saveAndSend()).toBe(basic('ann: pass word'));
  expect(presented.at(-1)).toBe('shop');
  await see(page, /^shop, expires /);

  await fill(page, 'User name', 'bob');
  await fill(page, 'Password', 'x');
  await fill(page, 'Password', '');
  expect(await saveAndSend()).toBe(basic('bob: pass word'));

  await fill(page, 'URL', `ftp://${HOST}/moved`);
  expect(await refusedBy(page)).toEqual(['URL']);
  await fill(page, 'URL', `${inPublic(inbox)}/moved`);
  expect(await refusedBy(page)).toEqual(['Password', 'Private key']);
  await screenshot(page, 'desktop-light-retype');
  await fill(page, 'URL', inPublic(inbox));
  await page.locator('.field-error').first().waitFor({ state: 'detached' });
  await page.getByLabel('How we sign in').selectOption('OAuth 2');
  await fill(page, 'Token URL', first.url);
  await fill(page, 'Client ID', 'shop');
  await fill(page, 'Client secret', 'hush');
  expect(await refusedBy(page)).toEqual(['Private key']);
  await fill(page, 'Private key', client.key);
  expect(await saveAndSend()).toBe('Bearer first');

  await fill(page, 'Scopes (optional)', 'hooks  write');
  await saveAndSend();
  const asked = first.requests.at(-1)!;
  expect([asked.headers.authorization, new URLSearchParams(asked.text).get('scope')]).toEqual([
    basic('shop:hush'),
    'hooks write',
  ]);

  await fill(page, 'Token URL', second.url);
  expect(await refusedBy(page)).toEqual(['Client secret', 'Private key']);
  await fill(page, 'Client secret', 'hush');
  await fill(page, 'Client certificate', '');
  expect(await saveAndSend()).toBe('Bearer second');
  expect(presented.at(-1)).toBeUndefined();
  await page.getByLabel('How we sign in').selectOption('None');
  expect(await saveAndSend()).toBeUndefined();
});

test('a pull endpoint is made, its commands pull and acknowledge, and its token is replaced', async () => {
  const org = await hookline.newOrg();
  const page = await openAt(org, 'new-endpoint');
  const folds = () => page.locator('.fold > summary > :first-child').allTextContents();
  await fill(page, 'URL', 'https://abandoned.example.com');
  await unfold(page, 'More options', 'Order and limits');
  await fill(page, 'Requests a second', '5');
  await page.getByLabel('Pull messages instead').check();
  await press(page, 'Add endpoint');
  const token = await copy(page, 'Pull token');
  expect(await copy(page, 'Signing secret')).toMatch(/^whsec_/);
  await screenshot(page, 'desktop-light-pull-token');
  await press(page, 'I have stored the secrets');

  async function run(command: string) {
    const env = { PATH: process.env.PATH, PULL_TOKEN: token };
    return JSON.parse((await promisify(execFile)('sh', ['-c', command], { env })).stdout);
  }
  const event = await org.emit();
  const [message] = (await run(await copy(page, 'Pull'))).messages;
  expect(JSON.parse(message.body).id).toBe(event.id);
  expect(await run((await copy(page, 'Acknowledge')).replace('RECEIPT', message.receipt))).toEqual({
    acknowledged: 1,
  });

  await press(page, 'Replace token');
  await press(page, 'Replace');
  const [{ id }] = (await org.ok('GET', '/v1/webhooks')).webhooks;
  const statusWith = async (bearer: string) =>
    (await new Consumer(hookline.httpUrl, bearer, id).send('POST', `/v1/webhooks/${id}/pull`, {})).status;
  expect([await statusWith(await copy(page, 'Pull token')), await statusWith(token)]).toEqual([200, 401]);
  await press(page, 'I have stored the secret');
  await follow(page, 'Settings');
  await see(page, 'Save changes');
  expect(await folds()).toEqual(['Filter and channels', 'Format', 'Order']);
  expect(await page.getByLabel('Requests').count()).toBe(0);
});

test('order by key, batches of CloudEvents and a timeout are chosen, and the batch and the usage are shown', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox();
  const page = await openAt(org, 'new-endpoint');
  await fill(page, 'URL', inbox.url);
  await unfold(page, 'More options', 'Format and batches', 'Order and limits');
  await page.getByLabel('Format', { exact: true }).selectOption('cloudevents');
  await page.getByLabel('In order for each key').check();
  await fill(page, 'Events in a batch', '2');
  await fill(page, 'Longest wait in milliseconds', '60,000');
  await fill(page, 'Timeout in seconds', '31');
  expect(await refusedBy(page, 'Add endpoint')).toEqual(['Timeout in seconds']);
  await fill(page, 'Timeout in seconds', '25');
  await press(page, 'Add endpoint');
  await press(page, 'I have stored the secret');
  const [webhook] = (await org.ok('GET', '/v1/webhooks')).webhooks;
  expect(webhook).toMatchObject({ orderedByKey: true, timeoutSeconds: 25, batch: { maxWaitMs: 60_000 } });

  const ids = await org.emitKeyed([markup, 'b']);
  const { text, headers } = await inbox.request();
  expect(JSON.parse(text)).toMatchObject(ids.map((id) => ({ id, specversion: '1.0' })));
  await refresh(page);
  await page.locator('tr', { hasText: ids[0] }).getByRole('link').click();
  await see(page, `In the batch ${headers['webhook-id']}`);
  await see(page, markup);

  await follow(page, 'Deliveries');
  await follow(page, 'Settings');
  await page.getByLabel('One at a time').check();
  await page.getByLabel('Format', { exact: true }).selectOption('envelope');
  await fill(page, 'Events in a batch', '');
  await save(page);
  const { id } = await org.emit();
  expect(JSON.parse((await inbox.request(2)).text)).toMatchObject({ id, data: {} });
  expect(await org.webhook(webhook)).toMatchObject({ ordered: true, orderedByKey: false });

  await hookline.admin.ok('PATCH', `/v1/orgs/${org.orgId}`, { settings: { maxEndpoints: 50 } });
  await page.reload();
  await follow(page, 'Usage');
  for (const shown of [/^1 of 50$/, /^1 hour, 1 hour, 1 hour$/, /^Events3$/, /^Deliveries3$/])
    await see(page, shown);
});

test('a bucket is added and gets its object, and its secret does not follow to another prefix', async () => {
  const org = await hookline.newOrg();
  // The receiver stands in for a compatible store, whose first part of a path is the bucket.
  const store = hookline.receiver.inbox();
  const page = await openAt(org, 'new-endpoint');
  await press(page, 'Send to a queue or bucket instead');
  await page.getByLabel('Send to').selectOption('S3 bucket');
  await fill(page, 'Bucket', new URL(store.url).pathname.slice(1));
  await fill(page, 'Address of a compatible store (optional)', hookline.receiver.origin);
  expect(await refusedBy(page, 'Add endpoint')).toEqual(['Access key ID', 'Secret access key']);
  await fill(page, 'Access key ID', 'shop');
  await fill(page, 'Secret access key', 'hush');
  await press(page, 'Add endpoint');
  await press(page, 'I have stored the secret');
  await see(page.getByRole('heading'), store.url);

  const event = await org.emit();
  const { text, headers } = await store.request();
  expect([JSON.parse(text).id, headers.authorization]).toEqual([event.id, expect.stringContaining('=shop/')]);
  await press(page, 'Send test');
  await press(page, 'Send');
  await see(page, 'The test was accepted by your S3 bucket');
  await press(page, 'Close');
  await see(page.getByRole('cell'), 'Accepted');

  await follow(page, 'Settings');
  await fill(page, 'Access key ID', 'shop2');
  await save(page);
  await fill(page, 'Prefix (optional)', 'elsewhere');
  expect(await refusedBy(page)).toEqual(['Secret access key']);
});

test('a queue, a bus and an exchange are added, with a trust policy to copy for a role', async () => {
  const org = await hookline.newOrg();
  const { externalId } = await org.ok('GET', '/v1/caller');
  const page = await openAt(org, 'endpoints');
  const roleArn = 'arn:aws:iam::123456789012:role/events';
  const queueUrl = 'https://sqs.eu-west-1.amazonaws.com/123456789012/orders';
  async function begin(kind: string, fields: Record<string, string>) {
    await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Endpoints' }).click();
    await follow(page, 'Add endpoint');
    await press(page, 'Send to a queue or bucket instead');
    await page.getByLabel('Send to').selectOption(kind);
    for (const [label, value] of Object.entries(fields)) await fill(page, label, value);
  }
  async function add(name: string) {
    await press(page, 'Add endpoint');
    await press(page, 'I have stored the secret');
    await see(page.getByRole('heading'), name);
  }

  await begin('sqs', { 'Queue URL': queueUrl, 'Role ARN': 'events' });
  expect(await copy(page, 'External ID')).toBe(externalId);
  expect(JSON.parse(await copy(page, 'Trust policy')).Statement).toEqual([
    {
      Effect: 'Allow',
      Principal: { AWS: principal },
      Action: 'sts:AssumeRole',
      Condition: { StringEquals: { 'sts:ExternalId': externalId } },
    },
  ]);
  expect(await refusedBy(page, 'Add endpoint')).toEqual(['Role ARN']);
  await fill(page, 'Role ARN', roleArn);
  await add(queueUrl);

  await begin('event_bridge', { 'Event bus': 'not a bus', Region: 'eu-west-1', 'Role ARN': roleArn });
  expect(await refusedBy(page, 'Add endpoint')).toEqual(['Event bus']);
  await fill(page, 'Event bus', 'shop');
  await add('Bus shop in eu-west-1');

  const url = `amqps://${HOST}/shop`;
  await begin('rabbitmq', { 'Broker URL': url, Exchange: markup, 'User name': 'ann', Password: 'hush' });
  await add(`Exchange ${markup} at ${url}`);
  expect((await org.ok('GET', '/v1/webhooks')).webhooks).toMatchObject([
    { destination: { rabbitmq: { url, exchange: markup, username: 'ann', password: '[redacted]' } } },
    { destination: { eventBridge: { eventBus: 'shop', region: 'eu-west-1', credentials: { roleArn } } } },
    { destination: { sqs: { queueUrl, credentials: { roleArn } } } },
  ]);
});

test('a transform is previewed as it is written, on an example or an event, and then makes the body', async () => {
  await hookline.admin.ok('POST', '/v1/event-types', { name: 'note.added', example: { text: markup } });
  const { org, inbox, webhook } = await hookline.newEndpoint(200, {
    format: 'raw',
    eventTypes: ['note.*'],
    headers: { 'X-Team': 'stored' },
  });
  await org.delivery(webhook, await org.emit('note.added', { text: 'real' }));
  const page = await openAt(org, `endpoints/${webhook.id}/transform`);
  const script = page.getByLabel('Script');
  const returning = (body: string) => `function transform(event) {\n  return { body: ${body} };\n}`;
  const previews = (text: string) => see(page.getByRole('group', { name: 'Body' }), text);

  await press(page, 'Start from a template');
  await previews(`{"kind":"note.added","details":{"text":"${markup}"}}`);
  await page.keyboard.press('Tab');
  await page.locator('button:focus', { hasText: 'Save transform' }).waitFor();

  await script.fill(returning('1, headers: { "x-team": "mine", "X-Own": "yes" }'));
  await see(page, 'settings replace what the script sets for x-team');
  expect(await copy(page, 'Headers that it sets')).toBe('X-Own: yes');

  await script.fill(returning('event.no.such'));
  await press(page, 'Go to line 2');
  await see(page, 'The transform failed on line 2: TypeError');
  expect(
    await script.evaluate((area: HTMLTextAreaElement) =>
      area.value.slice(area.selectionStart, area.selectionEnd),
    ),
  ).toBe('  return { body: event.no.such };');
  await screenshot(page, 'desktop-light-transform-error');
  await script.fill(returning('('));
  expect(await refusedBy(page, 'Save transform')).toEqual(['Script']);

  const release = deferred();
  const isLate = (request) => request.postData()?.includes('late') ?? false;
  await page.route('**/transforms/preview', async (route) => {
    if (isLate(route.request())) await release.promise;
    await route.continue();
  });
  await Promise.all([page.waitForRequest(isLate), script.fill(returning('"late"'))]);
  await script.fill(returning('"Note: " + event.data.text'));
  await previews(`Note: ${markup}`);
  await Promise.all([page.waitForEvent('requestfinished', isLate), release.resolve()]);
  expect(await copy(page, 'Body')).toBe(`Note: ${markup}`);
  expect(await page.locator('img').count()).toBe(0);

  await page.getByLabel('Try it on').selectOption({ index: 1 });
  await previews('Note: real');
  await page.getByLabel('Try it on').selectOption('Another event, by its ID');
  await fill(page, 'Event ID', (await org.emit('other', { text: 'by id' })).id);
  await previews('Note: by id');

  await save(page, 'Save transform');
  await org.emit('note.added', { text: 'sent' });
  expect((await inbox.request(2)).text).toBe('Note: sent');
  await press(page, 'Remove transform');
  await page.getByLabel('Send only the event’s data').check();
  await press(page, 'Remove');
  await see(page, 'Start from a template');
  await org.emit('note.added', { text: 'plain' });
  expect((await inbox.request(3)).text).toBe('{"text":"plain"}');
});

test('the catalog shows a type’s fields and example as text, also of a huge schema that refers to itself', async () => {
  const many = Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`f${n}`, { $ref: '#/$defs/many' }]));
  const schema = JSON.stringify({
    required: ['id'],
    properties: {
      id: { type: 'integer' },
      [markup]: { enum: [markup, 'b'], description: markup },
      parent: { $ref: '#' },
      many: { $ref: '#/$defs/many' },
    },
    $defs: { many: { type: 'object', properties: many } },
  });
  await hookline.admin.ok(
    'POST',
    '/v1/event-types',
    `{"name":"tree/grown","description":"It grew","schema":${schema},"example":{"id":1152921506151679042}}`,
  );
  const page = await openAt(await hookline.newOrg(), 'catalog');
  await fill(page, 'Find a type', 'GREW');
  await follow(page, 'tree/grown');

  for (const text of ['It grew', /^id\s*integer\s*required$/, `One of "${markup}", "b"`])
    await see(page, text);
  expect(await copy(page, 'Example data')).toBe('{\n  "id": 1152921506151679042\n}');
  expect(await page.locator('.fields > li').count()).toBeLessThan(50);
  await page.getByText('150 fields').last().click();
  await press(page, 'Show more (50 left)');
  await see(page, /^f149$/);
  expect(await page.locator('img').count()).toBe(0);
});
