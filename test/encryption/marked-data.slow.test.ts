import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { entryResults, json, startAwsStandIn } from '../queues/aws-stand-in.js';
import { collectionsHolding } from '../support/database.js';
import { times } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { startHookline, type Hookline } from '../support/harness.js';
import { startMongod } from '../support/mongo.js';
import { poll } from '../support/poll.js';
import { listenOnLoopback } from '../support/ports.js';
import { usePublicFront } from '../support/public-front.js';
import { startReceiver } from '../support/receiver.js';
import { until } from '../support/until.js';

const MARK = 'DE89370400440532013000';
/** Tags are not encrypted, so this shows that each search would have found the mark. */
const TAG = 'a-tag-that-stays-searchable';
// As a value, and as a member's name, which a dictionary or a schema's complaint may take up.
const NAME = 'markedMemberName';
const data = { iban: MARK, [NAME]: true, [MARK]: 1 };
const MARKS = [MARK, NAME].flatMap((mark) => [
  mark,
  Buffer.from(mark).toString('hex'),
  ...times(3, (skipped) => Buffer.from(mark.slice(skipped, skipped + 12)).toString('base64')),
]);

// With no compression, so that whatever MongoDB is given stands in its files as it is.
const mongod = await startMongod({
  replicaSet: 'marked',
  args: ['--wiredTigerCollectionBlockCompressor', 'none', '--wiredTigerJournalCompressor', 'none'],
});
let traces = '';
const collector = createServer(async (request, response) => {
  const body = await text(request);
  traces += body;
  response.end('{}');
});
const collectorPort = await listenOnLoopback(collector);
const receiver = await startReceiver();
const front = await usePublicFront(() => receiver.origin);
const credentials = { accessKeyId: 'AKIAOFTHEMARKEDQUEUE', secretAccessKey: MARK };
// Every call is scripted, so there is no moto behind the stand-in.
const aws = await startAwsStandIn({ url: '', credentials });
aws.script('taking', (call) => entryResults(call, () => undefined));
aws.script('quoting', ({ body }) => json({ __type: 'InvalidMessageContents', message: String(body) }, 400));
afterAll(() => Promise.all([mongod.remove(), collector.close(), receiver.close(), aws.close()]));

const quoting = ({ text }, response) => void response.writeHead(400).end(`Refused: ${text}`);

async function sendThroughEveryFeature({ admin, grpcAddress, newOrg, runChore }: Hookline) {
  const operator = await admin.newKey('_hookline');
  const alarms = receiver.inbox();
  await operator.register(alarms);
  const org = await newOrg({});
  const register = async (answer, settings = {}) => {
    const inbox = receiver.inbox(answer);
    const url = `${front.urlOf(inbox)}/${MARK}?key=${MARK}`;
    return { inbox, webhook: await org.register({ url }, settings) };
  };
  const script = (body) => `function transform(event) { ${body} } // ${MARK}`;
  const endpoints = {
    plain: await register(200, { orderedByKey: true }),
    batched: await register(200, { batch: { maxEvents: 5, maxWaitMs: 0 }, format: 'cloudevents' }),
    transformed: await register(200, { transform: script('return { body: event.data };') }),
    quoting: await register(quoting, { keepResponses: true, eventTypes: ['paid'] }),
    throwing: await register(200, {
      transform: script(`throw new Error(JSON.stringify(event.data) + '${MARK}');`),
      eventTypes: ['paid'],
    }),
    gone: await register(410, { eventTypes: ['paid'] }),
  };
  const oauth2 = { tokenUrl: `${receiver.inbox(500).url}/${MARK}`, clientId: 'a', clientSecret: 'b' };
  const tokenless = await register(200, { auth: { oauth2 }, eventTypes: ['paid'] });
  const registerQueue = (name) => {
    const sqs = { queueUrl: `https://sqs.eu-west-1.amazonaws.com/123456789012/${name}`, credentials };
    return org.register({}, { destination: { sqs }, eventTypes: ['paid'] });
  };
  const queues = { taking: await registerQueue('taking'), quoting: await registerQueue('quoting') };
  const { consumer } = await org.registerPull({ eventTypes: ['paid'] });
  const grpc = connectGrpc(grpcAddress);
  const stream = grpc.stream(org.token, 'streamEvents');
  await stream.next();

  const emit = { type: 'paid', data, tags: [TAG], orderingKey: 'k', idempotencyKey: 'once' };
  const { event } = await org.ok('POST', '/v1/events', emit);
  expect((await org.post('/v1/events', emit)).body.duplicate).toBe(true);
  expect((await org.post('/v1/events', { ...emit, data: [data] })).status).toBe(409);
  expect((await stream.nextWith('event')).envelope.toString()).toContain(MARK);
  stream.cancel();
  grpc.close();
  await org.ok('POST', '/v1/events/batch', { events: times(20, () => ({ type: 'many', data })) });
  const later = await org.emit('later', data, { deliverAt: new Date(Date.now() + 3_600_000) });
  await org.post(`/v1/events/${later.id}/cancel`, {}, { 'idempotency-key': 'cancel' });
  expect((await org.post('/v1/events', `{"type": "a", "data": {"${MARK}": }}`)).status).toBe(400);

  const schema = { type: 'object', properties: { iban: { type: 'number' } }, additionalProperties: false };
  for (const validation of ['enforce', 'warn']) {
    await admin.ok('POST', '/v1/event-types', { name: validation, schema, validation });
    const { status } = await org.post('/v1/events', { type: validation, data });
    expect(status).toBe(validation === 'warn' ? 202 : 400);
  }

  const messages = await consumer.pull({ waitSeconds: 10 });
  expect(JSON.stringify(messages)).toContain(MARK);
  await consumer.ack(messages);
  for (const { inbox } of [endpoints.plain, endpoints.batched, endpoints.transformed])
    expect(await inbox.request()).toMatchObject({
      url: expect.stringContaining(`/${MARK}?key=${MARK}`),
      text: expect.stringContaining(MARK),
    });
  const lastAttemptAt = async ({ webhook }) => (await org.delivery(webhook, event)).attempts.at(-1);
  await poll(() => lastAttemptAt(endpoints.quoting)).toMatchObject({
    responseBody: expect.stringContaining(NAME),
  });
  expect((await lastAttemptAt(endpoints.throwing)).error).toContain(NAME);
  for (const [name, status] of [
    ['taking', 'delivered'],
    ['quoting', 'failed'],
  ]) {
    expect(await org.delivery(queues[name], event)).toMatchObject({ status });
    expect(String(aws.callsTo(name)[0].body)).toContain(MARK);
  }
  await lastAttemptAt(tokenless);
  expect((await org.webhook(tokenless.webhook)).auth.oauth2.tokenUrl).toBe(oauth2.tokenUrl);

  const path = `/v1/webhooks/${endpoints.throwing.webhook.id}`;
  expect((await org.post(`${path}/test`, {}, { 'idempotency-key': 'test' })).body.error).toContain(MARK);
  await org.ok('POST', `/v1/webhooks/${endpoints.quoting.webhook.id}/test`);
  const transform = script('return { body: [event.data] };');
  const preview = await org.ok('POST', '/v1/transforms/preview', { transform, eventId: event.id });
  expect(preview.body).toContain(MARK);
  await org.send('PATCH', path, { transform }, { 'idempotency-key': 'edit' });
  const [edit] = (await org.ok('GET', `/v1/audit?resourceId=${endpoints.throwing.webhook.id}`)).entries;
  expect(edit.changes).toMatchObject([{ field: 'transform', after: transform }]);

  const since = event.createdAt;
  expect(await org.operate('resend', { since, tag: TAG }, { includeMissed: true })).toMatchObject({
    status: 'completed',
  });
  expect((await endpoints.throwing.inbox.request()).text).toContain(MARK);
  await runChore('announce');
  await poll(() => alarms.requests.map(({ text }) => JSON.parse(text).type)).toEqual(
    expect.arrayContaining(['hookline.endpoint.disabled', 'hookline.delivery.failed']),
  );
  expect((await admin.ok('GET', `/v1/events?tag=${TAG}`)).events).toMatchObject([{ data }]);
  await org.operate('erase', { since, eventType: 'many' });
}

async function filesHolding(folder: string, texts: string[]): Promise<string[]> {
  const holding = [];
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const content = entry.isFile() && (await readFile(join(entry.parentPath, entry.name)));
    if (content && texts.some((each) => content.includes(each))) holding.push(entry.name);
  }
  return holding;
}

test('marked data that has been through every feature is in no collection, oplog, file, log or trace', async () => {
  const hookline = await startHookline({
    uri: mongod.uri,
    receiver,
    network: front.network,
    skipsWaits: true,
    allow: [aws.url],
    env: {
      HOOKLINE_DESTINATION_KINDS: 'sqs',
      AWS_ENDPOINT_URL: aws.url,
      HOOKLINE_RETRY_SCHEDULE: '1ms',
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collectorPort}`,
    },
  });
  await sendThroughEveryFeature(hookline).finally(hookline.stop);

  const client = new MongoClient(mongod.uri);
  expect(await client.db().collection('dictionaries').countDocuments()).toBe(1);
  expect(await collectionsHolding(client.db(), [TAG])).toContain('events');
  expect(await collectionsHolding(client.db(), MARKS)).toEqual([]);
  expect(await collectionsHolding(client.db('local'), [TAG])).toEqual(['oplog.rs']);
  expect(await collectionsHolding(client.db('local'), MARKS)).toEqual([]);
  await client.db('admin').command({ fsync: 1 });
  await client.close();

  await mongod.kill();
  const folder = dirname(mongod.logPath);
  expect(await filesHolding(folder, [TAG])).toEqual(
    expect.arrayContaining([expect.stringMatching(/^collection-/), expect.stringMatching(/^WiredTigerLog/)]),
  );
  expect(await filesHolding(folder, MARKS)).toEqual([]);

  await until(() => traces.includes('"attempt"'));
  const log = hookline.logLines.join('');
  expect(log).toContain('Delivery failed');
  expect(MARKS.filter((mark) => log.includes(mark) || traces.includes(mark))).toEqual([]);
});
