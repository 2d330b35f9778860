import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { credentials } from '@grpc/grpc-js';
import { afterEach, expect, test } from '@jest/globals';
import { Agent, request } from 'undici';
import { createCertificate } from '../support/certificates.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { listenOnLoopback } from '../support/ports.js';
import { deferred, until } from '../support/until.js';

const hookline = useHookline({ env: { HOOKLINE_METRICS_PORT: '0' } });

const cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0)) await cleanUp();
});

const scrape = async () => (await fetch(`${hookline.metricsUrl}/metrics`)).text();
const metric = async (name) =>
  Number(
    (await scrape())
      .split('\n')
      .find((line) => line.startsWith(`${name} `))
      ?.split(' ')[1],
  );

test('metrics count emits, attempts and the backlog, on a port of their own', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint(500, { ordered: true });
  const [id] = await org.emitMany(3);
  await org.post('/v1/events', { type: 'a' });
  await org.attempted(webhook, { id });
  hookline.clock.advance(30_000);
  expect(await metric('hookline_emits_total{result="stored"}')).toBe(3);
  expect(await metric('hookline_emits_total{result="validation_failed"}')).toBe(1);
  expect(await metric('hookline_attempts_total{outcome="rejected"}')).toBe(1);
  expect(await metric('hookline_backlog')).toBe(3);
  expect(await metric('hookline_oldest_due_age_seconds')).toBeGreaterThanOrEqual(30);

  inbox.answer = 200;
  hookline.clock.advance(60_000);
  await org.drained(webhook);
  expect(await metric('hookline_attempts_total{outcome="delivered"}')).toBe(3);
  expect(await metric('hookline_delivery_latency_seconds_count')).toBe(3);
  expect([await metric('hookline_backlog'), await metric('hookline_oldest_due_age_seconds')]).toEqual([0, 0]);
  expect(await scrape()).not.toContain(org.orgId);
  expect((await org.get('/metrics')).status).toBe(404);
});

test('a call’s log line is JSON with its request id', async () => {
  const org = await hookline.newOrg();
  await org.send('GET', '/v1/webhooks', undefined, { 'x-request-id': 'trace-me' });
  expect(hookline.logLines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ requestId: 'trace-me', method: 'ListWebhooks', code: 'ok', keyId: org.keyId }),
  );
});

test('no secret, key, header, query, payload or response body shows in logs, errors or metrics', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox((_, response) =>
    response.writeHead(500, 'hush-reason').end('hush-response'),
  );
  const settings = { url: `${inbox.url}?token=hush-query`, headers: { 'X-Token': 'hush-header' } };
  const webhook = await org.register(inbox, settings);
  const unreachable = await org.register({ url: 'https://unresolved.example.com/?token=hush-query' });
  const event = await org.emit('a', { card: 'hush-payload' });
  await hookline.admin.ok('POST', '/v1/event-types', { name: 'typed', schema: { type: 'number' } });
  const link = (await org.post('/v1/portal-links')).body.url.split('#')[1];

  const answers = [
    await org.attempted(webhook, event),
    await org.attempted(unreachable, event),
    await org.post(`/v1/webhooks/${webhook.id}/test`),
    await org.post('/v1/events', { type: 'typed', data: 'hush-payload' }),
    await org.post('/v1/events', '{"type":"a","data":{"card":hush-payload}}'),
    await org.post('/v1/webhooks', { ...settings, url: 'http://user:hush-password@localhost/?hush-query' }),
    await org.post('/v1/webhooks', { ...settings, headers: { 'X-Token': 'hush\nheader' } }),
    await org.post('/v1/webhooks', { ...settings, secret: 'whsec_hush' }),
    await org.send('GET', '/v1/webhooks', undefined, { authorization: 'Bearer hk_hush' }),
    await org.send('GET', '/v1/webhooks?pageToken=hush', undefined, { authorization: `Bearer ${link}` }),
  ];
  const everything = JSON.stringify(answers) + hookline.logLines.join('') + (await scrape());
  expect(everything).toContain(webhook.id);
  for (const secret of ['hush', webhook.secret.slice(6), org.token, link, hookline.adminKey]) {
    expect(everything).not.toContain(secret);
  }
});

test('traces join an emit and its attempts to the caller’s trace', async () => {
  const spans = [];
  const collector = createServer(async (incoming, response) => {
    const { resourceSpans } = await json(incoming);
    spans.push(...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)));
    response.end('{}');
  });
  const collectorPort = await listenOnLoopback(collector);
  const traced = await hookline.startPeer({
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collectorPort}` },
  });
  const { org, webhook } = await traced.newEndpoint();
  const [traceId, callerSpan] = ['ab'.repeat(16), 'cd'.repeat(8)];
  const { body } = await org.post(
    '/v1/events',
    { type: 'a', data: {} },
    { traceparent: `00-${traceId}-${callerSpan}-01` },
  );
  await org.delivery(webhook, body.event).finally(traced.stop);
  collector.close();

  const [emit, attempt] = ['EmitEvent', 'attempt'].map((name) => spans.find((span) => span.name === name));
  expect(emit).toMatchObject({ traceId, parentSpanId: callerSpan });
  expect(attempt).toMatchObject({ traceId, parentSpanId: emit.spanId });
});

test('reflection lets a tool with no .proto call the services and check health', async () => {
  const { token } = await hookline.newOrg();
  const buf = async (path, ...args) => {
    const flags = [
      '--protocol',
      'grpc',
      '--http2-prior-knowledge',
      '-H',
      `authorization: Bearer ${token}`,
      ...args,
    ];
    const { stdout } = await promisify(execFile)('node_modules/.bin/buf', [
      'curl',
      ...flags,
      `http://${hookline.grpcAddress}/${path}`,
    ]);
    return JSON.parse(stdout);
  };
  expect(await buf('grpc.health.v1.Health/Check')).toEqual({ status: 'SERVING' });
  const { event } = await buf('hookline.v1.EventService/EmitEvent', '-d', '{"type":"a","data":{"n":1}}');
  expect(event.dataJson).toBe('{"n":1}');
});

test('both listeners speak TLS, and only TLS, from certificate files', async () => {
  const { cert, key } = await createCertificate(['localhost', '127.0.0.1']);
  const folder = mkdtempSync(join(tmpdir(), 'hookline-tls-'));
  cleanUps.push(() => rmSync(folder, { recursive: true }));
  const env = {
    HOOKLINE_TLS_CERT_FILE: join(folder, 'cert.pem'),
    HOOKLINE_TLS_KEY_FILE: join(folder, 'key.pem'),
  };
  writeFileSync(env.HOOKLINE_TLS_CERT_FILE, cert);
  writeFileSync(env.HOOKLINE_TLS_KEY_FILE, key);
  const secure = await hookline.startPeer({ env });
  cleanUps.push(secure.stop);

  const headers = { authorization: `Bearer ${hookline.adminKey}` };
  const answer = await request(`${secure.httpUrl}/v1/orgs/_hookline`, {
    headers,
    dispatcher: new Agent({ connect: { ca: cert } }),
  });
  expect([secure.httpUrl.slice(0, 6), (await answer.body.json()).id]).toEqual(['https:', '_hookline']);
  await expect(fetch(secure.httpUrl.replace('https', 'http'))).rejects.toThrow();

  const getOrg = (grpc) => grpc.call(hookline.adminKey, 'getOrg', { id: '_hookline' }).finally(grpc.close);
  const name = { 'grpc.ssl_target_name_override': 'localhost' };
  expect(
    (await getOrg(connectGrpc(secure.grpcAddress, credentials.createSsl(Buffer.from(cert)), name))).org.id,
  ).toBe('_hookline');
  await expect(getOrg(connectGrpc(secure.grpcAddress))).rejects.toMatchObject({ code: 'unavailable' });
});

test('stopping waits for an open attempt and records it', async () => {
  const peer = await hookline.startPeer();
  const answer = deferred<number>();
  const { org, inbox, webhook } = await hookline.newEndpoint(() => answer.promise);
  await org.at(peer.httpUrl).emit();
  await inbox.request();
  const stopped = peer.stop();
  await until(() =>
    fetch(`${peer.httpUrl}/healthz`).then(
      () => false,
      () => true,
    ),
  );
  answer.resolve(200);
  await stopped;
  expect(await org.deliveries(webhook)).toMatchObject([{ status: 'delivered', attemptCount: 1 }]);
});

test('a port that is taken stops the start with the setting’s name', async () => {
  const env = { HOOKLINE_HTTP_PORT: new URL(hookline.httpUrl).port };
  await expect(hookline.startPeer({ env })).rejects.toThrow(/EADDRINUSE.*HOOKLINE_HTTP_PORT/);
});
