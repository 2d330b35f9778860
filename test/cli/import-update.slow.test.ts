import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Webhook as Verifier } from 'standardwebhooks';
import { useHookline } from '../support/harness.js';
import { startReceiver } from '../support/receiver.js';
import type { Tenant } from '../support/rest.js';
import { startSvix, SVIX_TOKEN } from '../support/svix-server.js';
import { commandFor, jsonLines } from './command.js';

// No event is emitted in an org that has a destination at AWS. Were one sent, it would come to this receiver.
const hookline = useHookline(async () => {
  const receiver = await startReceiver();
  const env = {
    HOOKLINE_DESTINATION_KINDS: 'sqs,s3,event_bridge,rabbitmq',
    AWS_ENDPOINT_URL: receiver.origin,
  };
  return { skipsWaits: true, receiver, env };
});
afterAll(() => hookline.receiver?.close());

const url = 'https://hooks.example.com/in';
const whsec = (text: string) => `whsec_${Buffer.alloc(24, text).toString('base64')}`;

let command: ReturnType<typeof commandFor>;
beforeAll(async () => {
  command = commandFor(hookline.grpcAddress, (await hookline.admin.newServiceKey()).token!, {
    HOOKLINE_ADMIN_KEY: hookline.adminKey,
    HOOKLINE_ALLOW_DESTINATIONS: hookline.receiver.origin,
    SVIX_AUTH_TOKEN: SVIX_TOKEN,
  });
});

const auditOf = (orgId: string) => hookline.admin.all(`/v1/audit?orgId=${orgId}`, 'entries');
const exportOf = async ({ orgId }: Tenant) => jsonLines((await command.run('export', '--org', orgId)).stdout);

async function update(lines: object[], ...flags: string[]) {
  const text = lines.map((line) => JSON.stringify(line)).join('\n');
  const { code, stdout, stderr } = await command.pipe(text, 'import', '--update', ...flags);
  return { code, stdout, report: stderr.trimEnd().split('\n') };
}

/** Has a dry run foretell the report and change nothing, and then updates. */
async function rehearseAndUpdate({ orgId }: Tenant, lines: object[], ...flags: string[]) {
  const before = await auditOf(orgId);
  const dry = await update(lines, '--dry-run', ...flags);
  expect(await auditOf(orgId)).toEqual(before);
  const real = await update(lines, ...flags);
  expect([dry.code, dry.report.slice(0, -2)]).toEqual([real.code, real.report]);
  return real;
}

test('importing an export changes nothing, and undoes what has changed since', async () => {
  const org = await hookline.admin.newOrg();
  const auth = { oauth2: { tokenUrl: url, clientId: 'id', clientSecret: 'hunter2', scopes: ['a'] } };
  const options = {
    headers: { 'X-Key': 'hunter2' },
    auth,
    batch: { maxEvents: 5 },
    filter: { a: { gt: 1 } },
  };
  const full = await org.register({ url }, { ...options, customSignature: { header: 'X-Signature' } });
  await org.register(
    { url },
    { uid: 'off', disabled: true, auth: { basic: { username: 'u', password: 'p' } } },
  );
  await org.registerPull();
  await hookline.admin.ok('POST', '/v1/event-types', { name: 'export.kept' });
  const exported = jsonLines((await command.run('export')).stdout);

  const before = await hookline.db.collection('audit').countDocuments();
  expect(await update(exported)).toEqual({
    code: 0,
    stdout: '',
    report: ['Event types: 1 existing.', 'Orgs: 1 existing.', 'Endpoints: 3 existing.'],
  });
  expect(await hookline.db.collection('audit').countDocuments()).toBe(before);

  await hookline.admin.ok('PATCH', '/v1/event-types/export.kept', { schema: { type: 'object' } });
  await hookline.admin.ok('PATCH', `/v1/orgs/${org.orgId}`, { name: 'Other', settings: { maxEndpoints: 9 } });
  const headers = { 'X-Key': '[redacted]', 'X-More': '1' };
  await org.ok('PATCH', `/v1/webhooks/${full.id}`, { headers, rateLimit: 3, batch: null, filter: null });
  await org.ok('POST', `/v1/webhooks/${full.id}/disable`, {});
  expect((await rehearseAndUpdate(org, exported)).report).toEqual([
    'line 1: schema: {"type":"object"} → none',
    'line 2: name: "Other" → "Acme"',
    'line 2: settings.maxEndpoints: 9 → none',
    'line 3: headers.X-More: [redacted] → none',
    'line 3: filter: none → {"a":{"gt":1}}',
    'line 3: rateLimit: 3 → none',
    'line 3: batch.maxWaitMs: none → 1000',
    'line 3: batch.maxEvents: none → 5',
    'line 3: status: disabled → active',
    'Event types: 1 updated.',
    'Orgs: 1 updated.',
    'Endpoints: 1 updated, 2 existing.',
  ]);
  expect(jsonLines((await command.run('export')).stdout)).toEqual(exported);
});

test('secrets that are given are set and never printed, and the others are kept', async () => {
  const org = await hookline.admin.newOrg();
  const inbox = hookline.receiver.inbox();
  const webhook = await org.register(inbox, {
    headers: { 'X-Kept': 'kept', 'X-Key': 'old' },
    auth: { basic: { username: 'user', password: 'kept' } },
  });
  const line = { kind: 'endpoint', orgId: org.orgId, id: webhook.id, uid: 'named' };
  const changed = {
    ...line,
    url: `${inbox.url}/Hunter2?token=hunter2`,
    headers: { 'x-kept': '[redacted]', 'X-Key': 'hunter2', 'X-New': 'hunter2' },
    auth: { basic: { username: 'other' } },
    transform: 'function transform() { return { body: "hunter2" }; }',
  };
  expect((await rehearseAndUpdate(org, [changed])).report).toEqual([
    `line 1: url: "${inbox.url}" → "${inbox.url}/[redacted]"`,
    'line 1: headers.X-New: none → [redacted]',
    'line 1: headers.X-Key: written again, since it cannot be compared',
    'line 1: auth.basic.username: "user" → "other"',
    'line 1: transform: none → (52 characters)',
    'line 1: uid: none → "named"',
    'Endpoints: 1 updated.',
  ]);

  const rotated = [{ ...line, url: changed.url, secret: whsec('new') }];
  expect((await update(rotated, '--dry-run')).report[0]).toMatch(
    /^line 1: A dry run cannot compare its secret/,
  );
  expect((await update(rotated)).report[0]).toBe(
    'line 1: secret: replaced; the earlier one also signs for a day',
  );
  for (const secret of [whsec('new'), '[redacted]'])
    expect((await update([{ ...rotated[0], secret }])).report).toEqual(['Endpoints: 1 existing.']);

  await org.emit();
  const { text, headers } = await inbox.request();
  for (const secret of [whsec('new'), webhook.secret])
    expect(() => new Verifier(secret).verify(text, headers, { jsonParse: false })).not.toThrow();
  expect(headers).toMatchObject({
    'x-kept': 'kept',
    'x-key': 'hunter2',
    'x-new': 'hunter2',
    authorization: `Basic ${btoa('other:kept')}`,
  });
});

test('what the server would refuse is foretold, and stops no other line', async () => {
  const org = await hookline.admin.newOrg();
  const options = { headers: { 'X-Key': 'k' }, thin: true };
  for (const uid of ['a', 'b', 'c', 'd', 'e']) await org.register({ url }, { uid, ...options });
  const line = (uid: string, more: object) => ({ kind: 'endpoint', orgId: org.orgId, uid, url, ...more });
  const { code, report } = await rehearseAndUpdate(org, [
    line('a', { url: 'https://elsewhere.example.com/in' }),
    line('b', { format: 'raw' }),
    line('c', { url: null, pull: true }),
    line('d', { auth: { basic: { username: 'u', password: '[redacted]' } }, rateLimit: 2 }),
    line('e', { disabled: true, maxConcurrency: 5000 }),
  ]);
  expect([code, ...report]).toEqual([
    1,
    expect.stringMatching(/^line 1: headers: must be given again with their values/),
    expect.stringMatching(/^line 2: format: cannot be raw for a thin endpoint/),
    expect.stringMatching(/^line 3: Its kind is http, and cannot become pull/),
    'line 4: rateLimit: none → 2',
    'line 4: Has no stored value to keep: auth.basic.password reads [redacted]',
    'line 5: status: active → disabled',
    expect.stringMatching(/^line 5: maxConcurrency: /),
    'Endpoints: 3 refused, 2 updated.',
    '5 entries need attention; see above.',
  ]);
  expect(await org.webhook({ id: 'd' })).toMatchObject({ status: 'active' });
});

test('an endpoint is enabled only when its line says so, or gives what it was waiting for', async () => {
  const org = await hookline.admin.newOrg();
  const { id } = await org.register({ url }, { uid: 'by-customer' });
  await org.ok('POST', `/v1/webhooks/${id}/disable`, {});
  const line = (uid: string, more = {}) => ({ kind: 'endpoint', orgId: org.orgId, uid, url, ...more });
  const lines = [
    line('by-customer'),
    line('secretless', { disabled: false }),
    line('masked', { secret: whsec('a'), headers: { 'X-Key': '[redacted]' } }),
  ];
  await update(lines);
  expect((await update(lines)).report.slice(0, 3)).toEqual([
    'line 1: Is disabled, and stays so',
    expect.stringMatching(/^line 2: Stays disabled: it has no secret/),
    'line 3: Stays disabled: the value of the header X-Key reads [redacted]',
  ]);

  await update([
    lines[0],
    { ...lines[1], secret: whsec('b') },
    { ...lines[2], headers: { 'X-Key': 'real' } },
  ]);
  expect((await exportOf(org)).slice(1).map(({ disabled }) => disabled)).toEqual([true, false, false]);

  const enabling = (maxEndpoints: number) => [
    { kind: 'org', id: org.orgId, settings: { maxEndpoints } },
    line('by-customer', { disabled: false }),
  ];
  expect((await rehearseAndUpdate(org, enabling(2))).report[1]).toMatch(
    /^line 2: Stays disabled: its org has/,
  );
  expect((await rehearseAndUpdate(org, enabling(3))).report[1]).toBe('line 2: status: disabled → active');
});

test('an org is updated only with the admin key, and its retention shortened only with --yes', async () => {
  const org = await hookline.admin.newOrg();
  const lines = [{ kind: 'org', id: org.orgId, name: '', settings: { retention: '7d' } }];
  const asOrg = await commandFor(hookline.grpcAddress, org.token!).pipe(
    JSON.stringify(lines),
    'import',
    '--update',
  );
  expect(asOrg).toMatchObject({ code: 1, stderr: expect.stringContaining('only the admin key') });
  expect((await rehearseAndUpdate(org, lines)).report[0]).toMatch(
    /needs --yes: settings.retention: none → "7d"$/,
  );

  const { stdout } = await update(lines, '--yes', '--json');
  expect(jsonLines(stdout)).toMatchObject([
    { result: 'updated', changes: ['settings.retention: none → "7d"'] },
  ]);
  expect((await exportOf(org))[0].settings).toEqual({ retention: '7d' });
});

test('from Svix it follows changes, and leaves alone what had to be put right by hand', async () => {
  const endpoints = [
    { id: 'ep_1', url, channels: ['eu'] },
    { id: 'ep_2', url, transformation: { enabled: true, code: 'function handler(w) { return w }' } },
  ];
  const svix = await startSvix({ applications: [{ id: 'app', endpoints }] });
  const run = () => command.run('import', '--from', 'svix', '--url', svix.url, '--update');
  await run();
  const org = await hookline.admin.newKey('app');
  const transform = 'function transform(event) { return { body: event.data }; }';
  await org.ok('PATCH', '/v1/webhooks/ep_2', { transform, format: null });
  Object.assign(endpoints[0], { channels: ['us'], key: whsec('rotated') });

  const { stderr } = await run().finally(svix.close);
  expect(stderr).toContain('ep_1 of app: channels: ["eu"] → ["us"]\nendpoint ep_1 of app: secret: replaced');
  expect(await org.webhook({ id: 'ep_2' })).toMatchObject({ transform });
});

const region = 'eu-west-1';
const queueUrl = 'https://sqs.eu-west-1.amazonaws.com/123456789012/orders';
const accessKey = { accessKeyId: 'AKIA1', secretAccessKey: 'hunter2' };

test('destinations go out and in, and wait disabled for their secrets', async () => {
  const [from, to] = await Promise.all([hookline.admin.newOrg(), hookline.admin.newOrg()]);
  const destinations = [
    { sqs: { queueUrl, credentials: accessKey } },
    { eventBridge: { region, eventBus: 'b', credentials: { roleArn: 'arn:aws:iam::123456789012:role/r' } } },
    { s3: { bucket: 'logs', region, prefix: 'in/', credentials: accessKey } },
    { rabbitmq: { url: 'amqps://user:hunter2@mq.example.com:5671', exchange: 'events' } },
  ];
  const linesFor = ({ orgId }: Tenant) =>
    destinations.map((destination) => ({ kind: 'endpoint', orgId, destination }));
  expect((await rehearseAndUpdate(from, linesFor(from), '--new-secrets')).report).toEqual([
    'Endpoints: 4 created.',
  ]);
  // The server has tidied the prefix and the broker's URL, which is no difference.
  const again = await command.pipe(JSON.stringify(linesFor(from)), 'import');
  expect(again).toEqual({ code: 0, stdout: '', stderr: 'Endpoints: 4 existing.\n' });

  const [, ...exported] = await exportOf(from);
  expect(exported.map(({ kind, url }) => [kind, url])).toEqual(destinations.map(() => ['endpoint', null]));
  expect(JSON.stringify(exported)).not.toContain('hunter2');
  expect((await rehearseAndUpdate(from, exported)).report).toEqual(['Endpoints: 4 existing.']);

  const copied = exported.map((line) => ({ ...line, orgId: to.orgId, secret: whsec('a') }));
  expect((await rehearseAndUpdate(to, copied)).report.slice(0, 4)).toEqual([
    'line 1: Made disabled: destination.sqs.credentials.secretAccessKey is not given',
    'line 3: Made disabled: destination.s3.credentials.secretAccessKey is not given',
    'line 4: Made disabled: destination.rabbitmq.password is not given',
    'Endpoints: 4 created.',
  ]);
  expect((await rehearseAndUpdate(to, linesFor(to), '--new-secrets')).report).toEqual([
    'line 1: destination.sqs.credentials.secretAccessKey: none → [redacted]',
    'line 1: status: disabled → active',
    'line 3: destination.s3.credentials.secretAccessKey: none → [redacted]',
    'line 3: status: disabled → active',
    'line 4: destination.rabbitmq.password: none → [redacted]',
    'line 4: status: disabled → active',
    'Endpoints: 3 updated, 1 existing.',
  ]);
});

test("a destination's login is kept when it is left out, and follows it nowhere", async () => {
  const org = await hookline.admin.newOrg();
  const uids = ['kept', 'moved', 'other-kind', 'two', 'half'];
  for (const uid of uids)
    await org.ok('POST', '/v1/webhooks', { uid, destination: { sqs: { queueUrl, credentials: accessKey } } });
  const destinations = [
    { sqs: { queueUrl } },
    { sqs: { queueUrl: `${queueUrl}-2` } },
    { s3: { bucket: 'logs', region } },
    { sqs: { queueUrl }, s3: { bucket: 'logs' } },
    { sqs: { queueUrl, credentials: { secretAccessKey: 'hunter2' } } },
  ];
  const lines = uids.map((uid, n) => ({
    kind: 'endpoint',
    orgId: org.orgId,
    uid,
    destination: destinations[n],
  }));
  expect((await rehearseAndUpdate(org, lines)).report.slice(0, 4)).toEqual([
    expect.stringMatching(/^line 2: destination: must be given again with its secret/),
    expect.stringMatching(/^line 3: Its kind is sqs, and cannot become s3/),
    expect.stringMatching(/^line 4: "destination" must hold one of sqs, /),
    expect.stringMatching(/^line 5: destination.sqs.credentials.accessKeyId: is required/),
  ]);
});

test("a bucket from Svix gets Svix's form of an event, once it has its secret", async () => {
  const inbox = hookline.receiver.inbox();
  const { origin, pathname } = new URL(inbox.url);
  const config = { bucket: pathname.slice(1), region, accessKeyId: 'AKIA1', endpointUrl: origin };
  const plainBroker = { uri: 'amqp://user:hunter2@mq.example.com', routingKey: 'in' };
  const destinations = [
    { id: 'dst_1', type: 'amazonS3', config },
    { id: 'dst_2', type: 'rabbitMq', config: plainBroker },
  ];
  const svix = await startSvix({ applications: [{ id: 'sinks', destinations }] });
  const { stdout, stderr } = await command
    .run('import', '--from', 'svix', '--url', svix.url)
    .finally(svix.close);
  expect([stdout, ...stderr.split('\n').slice(0, 2)]).toEqual([
    '',
    expect.stringMatching(/^destination dst_1 of sinks: Made disabled: .*secretAccessKey is not given$/),
    'destination dst_2 of sinks: destination.rabbitmq.url: The URL must start with amqps:// (validation_failed)',
  ]);

  const org = await hookline.admin.newKey('sinks');
  const [, line] = await exportOf(org);
  line.destination.s3.credentials = accessKey;
  expect((await update([{ ...line, disabled: false }], '--new-secrets')).code).toBe(0);
  await org.ok('POST', '/v1/events', '{"type":"invoice.paid","data":{"id":1152921506151679042}}');
  const { method, text } = await inbox.request();
  expect([method, text]).toEqual([
    'PUT',
    '{"payload":{"id":1152921506151679042},"eventType":"invoice.paid"}',
  ]);
});
