import { beforeAll, expect, test } from '@jest/globals';
import { svixSource } from '../../src/cli/import/svix/source.js';
import { checkImportedSecret } from '../../src/rules/signing/secrets.js';
import { startSvix, SVIX_SECRET, SVIX_TOKEN } from '../support/svix-server.js';
import { entriesOf, signal } from './import-entries.js';

const url = 'https://hooks.example.com/in';
const keyText = Buffer.alloc(32, 7).toString('base64');
const asymmetric = ['whpk_', 'whsk_', 'whpk1_', 'whsk1_'];
const oauth = { clientId: 'id', tokenUrl: url };

const endpoints = {
  renamed: { eventTypes: ['invoice.paid'] },
  older: { filterTypes: ['invoice.paid'], eventTypes: null },
  both: { filterTypes: ['invoice.paid', 'a'], eventTypes: ['b', 'invoice.paid'] },
  all: { filterTypes: null, someNewField: null },
  unknown: { topics: ['invoice.paid'], enabled: false },
  noType: { eventTypes: [] },
  noChannel: { channels: [] },
  mistyped: { disabled: 'true' },
  unflagged: { transformation: { code: 'function handler() {}' } },
  noHeaders: { routes: { headers: {} } },
  tooShort: { key: 'whsec_c2hvcnQ=' },
  ...Object.fromEntries(asymmetric.map((prefix) => [prefix, { key: prefix + keyText }])),
  oauth: { routes: { 'oauth-config': { enabled: true, config: oauth } } },
  mtls: { routes: { 'mtls-config': { enabled: true } } },
  olderRoute: { routes: { oauth } },
  neither: { routes: { 'oauth-config': { enabled: false, config: null }, 'mtls-config': 403 } },
  unanswered: { routes: { 'mtls-config': 500 } },
  basic: { url: 'https://us%C3%A9r:p%40ss:100%@hooks.example.com/a@b?c=%2f' },
};

const unmatched = ['fifoEndpoint', 'pollingEndpoint', 'sns'].map((type) => ({ id: type, type }));

const region = 'eu-west-1';
const queueUrl = 'https://sqs.eu-west-1.amazonaws.com/123456789012/orders';
const roleArn = 'arn:aws:iam::123456789012:role/events';
const sqs = { type: 'sqs', config: { queueUrl, region, accessKeyId: 'AKIA1', roleArn: null } };
const standardCode = `/** The usual one. */
function handler(input) {
  const messages = input.events.map((event) => ({ payload: event }));
  return { messages };
}`;
const matched = {
  queue: { ...sqs, eventTypes: [], channels: ['eu'], transformation: { enabled: true, code: standardCode } },
  bus: {
    type: 'eventBridge',
    config: { eventBusName: 'b', detailType: 'd', region, roleArn, externalId: 'x' },
  },
  bucket: { type: 'amazonS3', status: 'paused', config: { bucket: 'logs', region, accessKeyId: 'AKIA1' } },
  broker: { type: 'rabbitMq', config: { uri: 'amqps://svix:****@mq.example.com/shop', routingKey: 'in' } },
  scripted: { ...sqs, transformation: { enabled: true, code: standardCode.replace(': event', ': 1') } },
  novel: { ...sqs, sampling: 1, config: { ...sqs.config, delay: 5 } },
  elsewhere: { ...sqs, config: { ...sqs.config, endpointUrl: url } },
  unconfigured: { type: 'amazonS3' },
  unanswered: { ...sqs, transformation: 403 },
};

let entries;
beforeAll(async () => {
  const svix = await startSvix({
    applications: [
      {
        id: 'app',
        destinations: 403,
        endpoints: Object.entries(endpoints).map(([id, more]) => ({ id, url, ...more })),
      },
      { id: 'sinks', destinations: unmatched },
      { id: 'queues', destinations: Object.entries(matched).map(([id, more]) => ({ id, ...more })) },
    ],
  });
  entries = await entriesOf(svixSource(svix.url, SVIX_TOKEN, undefined, signal)).finally(svix.close);
});
const entry = (id: string) => entries.find(({ place }) => place === `endpoint ${id} of app`);

test('the types are read under either name', () => {
  for (const id of ['renamed', 'older', 'both'])
    expect(entry(id).item).toMatchObject({ options: { eventTypes: ['invoice.paid'] }, obstacles: [] });
  expect(entry('all').item).toMatchObject({ options: { eventTypes: null }, obstacles: [] });
});

test('what is unknown, empty or missing never widens what an endpoint gets', () => {
  expect(entry('unknown').item.obstacles).toEqual([expect.stringMatching(/does not know: topics, enabled$/)]);
  expect(entry('unflagged').item.obstacles).toEqual([expect.stringContaining('has a transformation')]);
  expect(['noType', 'noChannel', 'mistyped', 'noHeaders'].map((id) => entry(id).problem)).toEqual([
    expect.stringContaining('list of event types is empty'),
    expect.stringContaining('list of channels is empty'),
    '"disabled" must be true or false',
    '"headers" is missing',
  ]);
});

test('a receiver has 30 seconds, and no transform by default', () => {
  expect(entry('all').item).toMatchObject({
    secret: SVIX_SECRET,
    options: { timeoutSeconds: 30, transform: null },
  });
});

test('a key that Hookline would sign otherwise with becomes no secret, here or at the server', () => {
  for (const id of [...asymmetric, 'tooShort'])
    expect([entry(id).item.secret, entry(id).remarks]).toEqual([
      undefined,
      [expect.stringContaining('signing key')],
    ]);
  for (const prefix of asymmetric) expect(() => checkImportedSecret(prefix + keyText)).toThrow('asymmetric');
});

test('OAuth and mutual TLS disable an endpoint, and 403 or 404 means that it has neither', () => {
  expect(['oauth', 'olderRoute', 'mtls', 'neither'].map((id) => entry(id).item.obstacles)).toEqual([
    [expect.stringContaining('OAuth')],
    [expect.stringContaining('OAuth')],
    [expect.stringContaining('mutual TLS')],
    [],
  ]);
  expect(entry('unanswered').problem).toBe('Svix did not give its details: it answered 500');
});

test('a destination that has no kind here is reported', () => {
  expect(entries.filter(({ place }) => place.endsWith('of sinks'))).toEqual(
    unmatched.map(({ id, type }) => ({
      place: `destination ${id} of sinks`,
      kind: 'endpoint',
      problem: expect.stringContaining(type),
    })),
  );
});

const destination = (id: string) => entries.find(({ place }) => place === `destination ${id} of queues`);

test('a destination keeps its place, its login without the secret, and its order', () => {
  const items = ['queue', 'bus', 'bucket', 'broker'].map((id) => destination(id).item);
  expect(items.map(({ options }) => options.destination)).toEqual([
    { sqs: { queueUrl, credentials: { accessKeyId: 'AKIA1' } } },
    { eventBridge: { region, eventBus: 'b', credentials: { roleArn } } },
    { s3: { bucket: 'logs', region, credentials: { accessKeyId: 'AKIA1' } } },
    { rabbitmq: { url: 'amqps://mq.example.com/shop', username: 'svix', routingKey: 'in' } },
  ]);
  expect(items.map(({ disabled }) => disabled)).toEqual([false, false, true, false]);
  expect(items[0].options).toMatchObject({ eventTypes: [], channels: ['eu'], ordered: true });
});

test('whatever its consumer would find changed is named', () => {
  const obstaclesOf = (id: string) => destination(id).item.obstacles.join('; ');
  expect(['queue', 'broker', 'bus', 'bucket', 'scripted', 'novel'].map(obstaclesOf)).toEqual([
    '',
    '',
    expect.stringMatching(/external id; its events get another source/),
    expect.stringContaining('an object of its own'),
    expect.stringContaining('has a transformation'),
    expect.stringMatching(/does not know: sampling, config.delay$/),
  ]);
  expect(['elsewhere', 'unconfigured', 'unanswered'].map((id) => destination(id).problem)).toEqual([
    expect.stringContaining('endpointUrl'),
    '"bucket" is missing',
    expect.stringContaining('Svix did not give its details: it answered 403'),
  ]);
});

test('credentials in the URL become auth.basic', () => {
  expect(entry('basic').item.options).toMatchObject({
    url: 'https://hooks.example.com/a@b?c=%2f',
    auth: { basic: { username: 'usér', password: 'p@ss:100%' } },
  });
});
