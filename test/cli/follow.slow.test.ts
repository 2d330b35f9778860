import { expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { useHookline } from '../support/harness.js';
import { reservePort } from '../support/ports.js';
import { startReceiver } from '../support/receiver.js';
import { commandFor, jsonLines } from './command.js';

const server = useHookline({
  env: {
    HOOKLINE_SIGNATURE_HEADER: 'Acme-Signature',
    // What `listen` forwards is the envelope, whatever new endpoints get.
    HOOKLINE_ENDPOINT_DEFAULTS: JSON.stringify({
      transform: 'function transform() { return { body: 1 } }',
      successCodes: [409],
    }),
  },
});

test('listen forwards the exact body, signed, to a place that the server may not send to', async () => {
  const org = await server.newOrg();
  const laptop = await startReceiver();
  const inbox = laptop.inbox(204);
  const listening = commandFor(server.grpcAddress, org.token).start(
    'listen',
    '--forward-to',
    inbox.url,
    '--event-type',
    'invoice.*',
  );
  await listening.prints('Forwarding events');
  await org.emit('user.created');
  const { event } = await org.ok(
    'POST',
    '/v1/events',
    '{"type":"invoice.paid","data":{"id": 1152921506151679042}}',
  );

  const { text, headers } = await inbox.request();
  expect(text).toBe(
    `{"id":"${event.id}","type":"invoice.paid","timestamp":"${new Date(event.timestamp).toISOString()}","data":{"id": 1152921506151679042}}`,
  );
  const [secret] = /whsec_\S+/.exec(listening.output.stdout);
  expect(new Webhook(secret).verify(text, headers)).toMatchObject({ id: event.id });
  expect(headers['acme-signature']).toMatch(/^t=\d+,v1=[0-9a-f]{64}$/);
  await listening.prints(`204  ${event.id}`);

  await laptop.close();
  await listening.prints(`ERR  ${(await org.emit()).id}`);
  listening.child.kill('SIGINT');
  expect((await listening.ended).code).toBe(0);
});

test('tail misses nothing while its server restarts, and exits 1 when its key is revoked', async () => {
  const org = await server.newOrg();
  const reader = await server.admin.newKey(org.orgId, { scopes: ['webhook:read'] });
  const webhook = await org.register(server.receiver.inbox());
  const env = { HOOKLINE_GRPC_PORT: String(await reservePort()) };
  let peer = await server.startPeer({ env });
  const tailing = commandFor(peer.grpcAddress, reader.token).start('tail', '--json');
  await tailing.prints('Following attempts');
  const before = await org.emit();
  await tailing.prints(before.id);

  await peer.stop();
  const meanwhile = await org.emit();
  await org.delivery(webhook, meanwhile);
  peer = await server.startPeer({ env });
  await tailing.prints(meanwhile.id);

  await server.admin.ok('DELETE', `/v1/keys/${reader.keyId}`);
  const { code, stdout, stderr } = await tailing.ended.finally(peer.stop);
  expect(jsonLines(stdout)).toMatchObject(
    [before, meanwhile].map(({ id }) => ({ delivery: { eventId: id }, attempt: { statusCode: 200 } })),
  );
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/Reconnecting.*Connected again.*\(unauthenticated\)/s),
  ]);
});
