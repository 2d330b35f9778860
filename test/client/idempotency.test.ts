import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Hookline } from '../../clients/typescript/src/index.js';
import { refusal, startScriptedServer } from './scripted-server.js';
import { unaryMethods } from './unary-methods.js';

let server, client;
let tries;

// Every call is unavailable at its first try and refused for good at its second.
beforeAll(async () => {
  const handlerOf =
    (name) =>
    ({ metadata, request }, answer) => {
      const earlier = tries.filter((each) => each.name === name).length;
      tries.push({ name, request, keys: metadata.get('idempotency-key') });
      answer(refusal(earlier % 2 ? 'unauthenticated' : 'unavailable'));
    };
  server = await startScriptedServer(
    Object.fromEntries(unaryMethods.map(({ localName }) => [localName, handlerOf(localName)])),
  );
  client = new Hookline({ key: 'k', address: server.address });
});
beforeEach(() => void (tries = []));
afterAll(() => (client.close(), server.stop()));

const event = { type: 'a.b', data: {} };
const namesOf = (kind) => unaryMethods.filter((each) => each.kind === kind).map((each) => each.localName);
const keysOf = (name) => tries.filter((each) => each.name === name).map(({ keys }) => keys);

function makeEveryChange(options?) {
  const { orgs, keys, portalLinks, eventTypes, webhooks, events, deliveries, operations, sending } = client;
  return Promise.allSettled([
    orgs.create({}, options),
    orgs.delete('x', options),
    orgs.restore('x', {}, options),
    orgs.purge('x', options),
    orgs.update('x', { name: 'Acme' }, options),
    orgs.pause('x', {}, options),
    orgs.resume('x', options),
    keys.roll('x', {}, options),
    keys.create({ scopes: [] }, options),
    keys.update('x', { scopes: [] }, options),
    keys.revoke('x', options),
    portalLinks.create({}, options),
    client.consoleLinks.create({}, options),
    client.consoleLinks.deleteAll(options),
    eventTypes.create({ name: 'x' }, options),
    eventTypes.update('x', {}, options),
    eventTypes.delete('x', options),
    webhooks.create({ url: 'x' }, options),
    ...['update', 'rotateSecret', 'test', 'replay', 'pause'].map((name) => webhooks[name]('x', {}, options)),
    ...['delete', 'enable', 'disable', 'resume', 'rotatePullToken'].map((name) =>
      webhooks[name]('x', options),
    ),
    webhooks.recover('x', { since: new Date() }, options),
    events.cancel('x', options),
    events.erase('x', options),
    deliveries.retry('x', options),
    deliveries.skip('x', options),
    operations.create({ action: 'enable' }, options),
    operations.stop('x', options),
    sending.pause({}, options),
    sending.resume(options),
  ]);
}

test('every change in the contract is repeated with a key of its own', async () => {
  await makeEveryChange();
  for (const name of namesOf('change')) {
    const [first] = keysOf(name);
    expect([name, ...keysOf(name)]).toEqual([name, [expect.stringMatching(/^[!-~]{16,255}$/)], first]);
  }
  expect(new Set(tries.flatMap(({ keys }) => keys)).size).toBe(namesOf('change').length);
});

test("every change takes the caller's own key", async () => {
  await makeEveryChange({ idempotencyKey: 'order 17' });
  expect(namesOf('change').flatMap(keysOf)).toEqual(Array(2 * namesOf('change').length).fill(['order 17']));
});

test.each(['', ' padded', 'é', 'two\nlines', 'x'.repeat(256), 17])('the key %j is refused', async (key) => {
  await expect(client.webhooks.delete('x', { idempotencyKey: key })).rejects.toMatchObject({
    code: 'validation_failed',
    details: [{ path: 'idempotencyKey' }],
  });
  expect(tries).toEqual([]);
});

test('emits and reads send no key as metadata, and automatic keys sort by time', async () => {
  const { events, webhooks } = client;
  await Promise.allSettled([events.emit(event), events.emitBatch(Array(50).fill(event)), webhooks.get('x')]);
  expect(tries.map(({ keys }) => keys)).toEqual(Array(6).fill([]));

  await Promise.allSettled([webhooks.delete('x')]);
  const requestOf = (name) => tries.find((each) => each.name === name).request;
  const inOrder = [requestOf('emitEvent'), ...requestOf('batchEmitEvents').events]
    .map(({ idempotencyKey }) => idempotencyKey)
    .concat(keysOf('deleteWebhook')[0]);
  expect([...new Set(inOrder)].sort()).toEqual(inOrder);
});

test('a pull, an acknowledgement and a preview are repeated with no key', async () => {
  const consumer = new Hookline({ key: `hkq_${'0'.repeat(26)}_token`, address: server.address });
  const { messages, transforms } = consumer;
  await Promise.allSettled([messages.pull(), messages.ack(['a']), transforms.preview({ transform: 'x' })]);
  consumer.close();
  expect(namesOf('keyless').map(keysOf)).toEqual(Array(3).fill([[], []]));
});

test('the contract names its methods as the Python and Go clients expect', () => {
  const namedAsReads = unaryMethods.filter(({ localName }) => /^(get|list)[A-Z]/.test(localName));
  expect(namedAsReads.map(({ localName }) => localName)).toEqual(namesOf('read'));
  expect(namesOf('emit')).toEqual(['emitEvent', 'batchEmitEvents']);
  expect(namesOf('keyless')).toEqual(['pullMessages', 'ackMessages', 'previewTransform']);
});
