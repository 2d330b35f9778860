import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { createCertificate } from '../support/certificates.js';
import { startConnectProxy } from '../support/connect-proxy.js';
import { useHookline } from '../support/harness.js';
import { listenOnLoopback, reservePort } from '../support/ports.js';
import { deferred } from '../support/until.js';
import { commandFor, jsonLines } from './command.js';

const server = useHookline();
const startPull = (token, url, ...flags) =>
  commandFor(server.grpcAddress, token).start('pull', '--forward-to', url, ...flags);

test('it forwards the exact message, acknowledges only a 2xx, and follows no redirect', async () => {
  const org = await server.newOrg();
  const { webhook, consumer } = await org.registerPull();
  const elsewhere = server.receiver.inbox();
  const inbox = server.receiver.inbox(({ text }, response) =>
    text.includes('moved') ? void response.writeHead(307, { location: elsewhere.url }).end() : 204,
  );
  const hookline = commandFor(server.grpcAddress, org.token);
  const [pulling, tailing] = [startPull(consumer.token, inbox.url), hookline.start('tail')];
  await Promise.all([
    pulling.prints(`Forwarding the messages of ${webhook.id}`),
    tailing.prints('Following'),
  ]);

  const moved = await org.emit('moved');
  await pulling.prints(`307  ${moved.id}`);
  const data = '{"id": 1152921506151679042, "name": "Zoë 😀"}';
  const { event } = await org.ok('POST', '/v1/events', `{"type":"a.b","tags":["t"],"data":${data}}`);
  await tailing.prints(`ACK  ${webhook.id}  ${event.id}`);
  const { text, headers } = await inbox.request(2);
  expect(new Webhook(webhook.secret).verify(text, headers)).toMatchObject({ id: event.id });
  expect([text.endsWith(`"data":${data}}`), headers['content-type']]).toEqual([true, 'application/json']);

  pulling.child.kill('SIGINT');
  expect((await pulling.ended).code).toBe(0);
  expect(elsewhere.requests).toEqual([]);
  const [trace, list] = await Promise.all([
    hookline.run('trace', 't'),
    hookline.run('deliveries', 'list', webhook.id),
  ]);
  expect(trace.stdout).toMatch(/\(pull\)\n.* is delivered: it was acknowledged\n.*\n.* acknowledged +-\n/);
  expect(list.stdout).toMatch(/a\.b +delivered +1 +acknowledged +-\n.* moved +pending /);
});

test('at SIGTERM it finishes and acknowledges what is under way, and has taken nothing more', async () => {
  const org = await server.newOrg();
  const { webhook, consumer } = await org.registerPull();
  await org.emitMany(3);
  const answer = deferred();
  const inbox = server.receiver.inbox(() => answer.promise);
  const pulling = startPull(consumer.token, inbox.url, '--concurrency', '2', '--json');
  await inbox.request(2);
  pulling.child.kill('SIGTERM');
  await pulling.prints('Stopping');
  answer.resolve(200);

  const { code, stdout } = await pulling.ended;
  expect([code, jsonLines(stdout).map(({ statusCode }) => statusCode)]).toEqual([0, [200, 200]]);
  const states = (await org.deliveries(webhook)).map(
    ({ status, attemptCount }) => `${status} ${attemptCount}`,
  );
  expect(states.sort()).toEqual(['delivered 1', 'delivered 1', 'pending 0']);
});

test('it waits out a disabled endpoint and a restart, and ends when its token is replaced', async () => {
  const org = await server.newOrg();
  const { webhook, consumer } = await org.registerPull({ disabled: true });
  const env = { HOOKLINE_GRPC_PORT: String(await reservePort()) };
  let peer = await server.startPeer({ env });
  const answer = deferred();
  const inbox = server.receiver.inbox(() => answer.promise);
  const pulling = startPull(consumer.token, inbox.url, '--address', peer.grpcAddress);
  await pulling.prints('(endpoint_disabled)');
  await org.ok('POST', `/v1/webhooks/${webhook.id}/enable`);
  const event = await org.emit();
  await inbox.request();

  await peer.stop();
  await pulling.prints('(unavailable)');
  answer.resolve(200);
  await pulling.prints(`200  ${event.id}`);
  peer = await server.startPeer({ env });
  try {
    expect(await org.delivery(webhook, event)).toMatchObject({ status: 'delivered', attemptCount: 1 });
    await pulling.prints('Pulling again');
    await org.ok('POST', `/v1/webhooks/${webhook.id}/rotate-pull-token`);
    // A pull that is waiting already learns of it when it next looks.
    await org.emit();
    expect(await pulling.ended).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Hookline refuses the pull token'),
    });
    expect(inbox.ids).toEqual([event.id]);
  } finally {
    await peer.stop();
  }
}, 120_000);

test('with --gateway it needs no gRPC, and goes through a proxy over https', async () => {
  const certificate = await createCertificate(['127.0.0.1']);
  const front = createServer(certificate, (socket) =>
    pipeline(socket, connect(Number(new URL(server.httpUrl).port), '127.0.0.1'), socket, () => undefined),
  );
  const frontPort = await listenOnLoopback(front);
  const proxy = await startConnectProxy();
  const folder = mkdtempSync(join(tmpdir(), 'hookline-pull-'));
  writeFileSync(join(folder, 'ca.pem'), certificate.cert);
  const org = await server.newOrg();
  const { webhook, consumer } = await org.registerPull({ disabled: true });
  const inbox = server.receiver.inbox();
  const environment = { https_proxy: proxy.url, no_proxy: '', HOOKLINE_CA: join(folder, 'ca.pem') };
  // The receiver's port speaks no gRPC.
  const hookline = commandFor(new URL(inbox.url).host, consumer.token, environment);
  const start = (gateway) => hookline.start('pull', '--forward-to', inbox.url, '--gateway', gateway);
  try {
    const pulling = start(`https://127.0.0.1:${frontPort}/`);
    await pulling.prints('(endpoint_disabled)');
    await org.ok('POST', `/v1/webhooks/${webhook.id}/enable`);
    const event = await org.emit();
    expect((await org.delivery(webhook, event)).status).toBe('delivered');
    expect([inbox.ids, proxy.tunnels.length > 0]).toEqual([[event.id], true]);
    pulling.child.kill('SIGTERM');
    expect((await pulling.ended).code).toBe(0);
    expect(await start(server.receiver.origin).ended).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('answered 404, and not as Hookline does'),
    });
  } finally {
    front.close();
    await proxy.close();
    rmSync(folder, { recursive: true });
  }
});

test('it says that an ordinary key is no pull token', async () => {
  expect(await startPull('hk_ordinary', server.receiver.inbox().url).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Set HOOKLINE_KEY to the endpoint's pull token"),
  });
});
