import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { afterEach, expect, test } from '@jest/globals';
import { createCertificate } from '../support/certificates.js';
import { times } from '../support/expectations.js';
import { poll } from '../support/poll.js';
import { startTcpProxy } from '../support/tcp-proxy.js';
import { startScriptedApi, type ReceivedCall, type ScriptedApi } from './scripted-api.js';

let api: ScriptedApi;
afterEach(() => api.close());

function open(request: string) {
  const socket = connect(api.gateway.port, '127.0.0.1');
  socket.write(request);
  return socket;
}

function parse(response: string) {
  const [head, body] = response.split('\r\n\r\n');
  return [Number(head.split(' ')[1]), JSON.parse(body).error.code];
}

/** Resolves with the next call, whose answer waits for `release`. */
function holdNextCall(at = api) {
  return new Promise<ReceivedCall & { release(answer: object): void }>((resolve) => {
    at.answer = (received) => new Promise((release) => resolve({ ...received, release }));
  });
}

const post = 'POST /v1/events HTTP/1.1\r\nHost: a\r\n';

test('a body that is announced as too large is refused before it is sent', async () => {
  api = await startScriptedApi();
  const socket = open(`${post}Content-Length: 5000000000\r\n\r\n`);
  expect(parse(String(await once(socket, 'data')))).toEqual([413, 'too_large']);
  socket.destroy();
});

test('a chunked body is refused once it passes the limit', async () => {
  api = await startScriptedApi();
  const socket = open(`${post}Transfer-Encoding: chunked\r\n\r\n200000\r\n${'x'.repeat(0x200000)}\r\n`);
  expect(parse(String(await once(socket, 'data')))).toEqual([413, 'too_large']);
  socket.destroy();
});

test('only a batch may be large, and a caller that sends too much still reads the refusal', async () => {
  api = await startScriptedApi();
  const event = (mebibytes: number) => `{"data":"${'x'.repeat(mebibytes * 2 ** 20)}"}`;
  const answers = [
    await api.send('POST', '/v1/events', event(1)),
    await api.send('POST', '/v1/events', event(8)),
    await api.send('POST', '/v1/events/batch', `{"events":[${event(8)}]}`),
    await api.send('POST', '/v1/events/batch', `{"events":[${event(20)}]}`),
    await api.send('POST', '/v1/events/batch', `{"events":[${'0,'.repeat(100_000)}0]}`),
  ];
  expect(answers.map(({ status }) => status)).toEqual([202, 413, 202, 413, 413]);
});

test.each([
  ['slow headers', post, 408, 'validation_failed'],
  ['a slow body', `${post}Content-Length: 10\r\n\r\n{`, 408, 'validation_failed'],
  ['huge headers', `${post}X-A: ${'a'.repeat(20_000)}\r\n\r\n`, 431, 'too_large'],
  ['what is not HTTP', 'hello\r\n\r\n', 400, 'validation_failed'],
])('%s: an error, and the connection is closed', async (_, request, status, code) => {
  api = await startScriptedApi({ requestTimeoutMs: 300 });
  expect(parse(await text(open(request)))).toEqual([status, code]);
  expect(api.logLines.filter((line) => JSON.parse(line).level > 20)).toEqual([]);
});

test('the request timeout does not cut a slow call short', async () => {
  api = await startScriptedApi({ requestTimeoutMs: 300 });
  const held = holdNextCall();
  const answer = api.send('POST', '/v1/webhooks/wh_1/test');
  const { release, call } = await held;
  await text(open(post));
  expect(Number(call.getDeadline()) - Date.now()).toBeGreaterThan(30_000);
  release({ success: true });
  expect((await answer).json.success).toBe(true);
});

test('the call is cancelled when the caller hangs up', async () => {
  api = await startScriptedApi();
  const held = holdNextCall();
  const socket = open(`${post}Content-Length: 2\r\n\r\n{}`);
  const { call } = await held;
  const cancelled = once(call, 'cancelled');
  socket.destroy();
  await cancelled;
  expect(Number(call.getDeadline()) - Date.now()).toBeGreaterThan(10_000);
});

test('callers that hang up by the thousand end no other call, and leave no connection behind', async () => {
  const behind = await startScriptedApi();
  const link = await startTcpProxy(behind.apiPort);
  api = await startScriptedApi({ apiAddress: `127.0.0.1:${link.port}` });
  const held = holdNextCall(behind);
  const answer = api.send('GET', '/v1/orgs');
  const { release } = await held;

  let cancelled = 0;
  behind.answer = ({ call }) => new Promise(() => call.once('cancelled', () => cancelled++));
  const sockets = [];
  // In rounds, so that the listener's backlog holds them.
  while (sockets.length < 1500) {
    sockets.push(...times(100, () => open(`${post}Content-Length: 2\r\n\r\n{}`)));
    await poll(() => behind.calls.length).toBe(sockets.length + 1);
  }
  for (const socket of sockets) socket.destroy();
  await poll(() => cancelled).toBe(sockets.length);

  release({ nextPageToken: 'next' });
  expect((await answer).json).toEqual({ orgs: [], nextPageToken: 'next' });
  await poll(link.openConnections).toBe(1);
  await Promise.all([link.close(), behind.close()]);
});

test('closing lets a running request finish and does not wait for silent connections', async () => {
  api = await startScriptedApi();
  const silent = text(open(''));
  const held = holdNextCall();
  const answer = api.send('GET', '/v1/orgs');
  const { release } = await held;
  const closed = api.gateway.close();
  await expect(api.send('GET', '/healthz')).rejects.toThrow();
  release({ nextPageToken: 'next' });
  expect((await answer).json.nextPageToken).toBe('next');
  await closed;
  expect(await silent).toBe('');
}, 20_000);

test('readiness follows the health service, and the gateway outlives the API', async () => {
  api = await startScriptedApi();
  const statuses = async () => [
    (await api.send('GET', '/healthz')).status,
    (await api.send('GET', '/readyz')).status,
  ];
  expect(await statuses()).toEqual([200, 200]);
  api.health.setStatus('', 'NOT_SERVING');
  expect(await statuses()).toEqual([200, 503]);

  api.health.setStatus('', 'SERVING');
  api.stopApi();
  expect(await statuses()).toEqual([200, 503]);
  const { status, json, headers } = await api.send('GET', '/v1/orgs');
  expect([status, json.error.code, headers.get('retry-after')]).toEqual([503, 'unavailable', '1']);
  expect(json.error.message).not.toContain('127.0.0.1');

  await api.restartApi();
  while ((await api.send('GET', '/readyz')).status !== 200);
  expect((await api.send('GET', '/v1/orgs')).status).toBe(200);
});

test('serves over TLS', async () => {
  const { cert, key } = await createCertificate(['127.0.0.1']);
  api = await startScriptedApi({ tls: { cert: Buffer.from(cert), key: Buffer.from(key) } });
  const socket = connectTls({ host: '127.0.0.1', port: api.gateway.port, ca: cert });
  socket.write('GET /v1/orgs HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n');
  expect(await text(socket)).toMatch(/^HTTP\/1.1 200 .*\{"orgs":\[\],"nextPageToken":""\}$/s);
});

test('one caller cannot have more large bodies buffered than its share', async () => {
  api = await startScriptedApi();
  const upload = 'POST /v1/events/batch HTTP/1.1\r\nHost: a\r\nContent-Length: 10000000\r\n\r\n';
  const sockets = Array.from({ length: 7 }, () => open(upload));
  const refused = await Promise.race(sockets.map((socket) => once(socket, 'data')));
  expect(parse(String(refused))).toEqual([429, 'overloaded']);
  for (const socket of sockets) socket.destroy();
});

test('only a large body costs a call to learn who sends it', async () => {
  api = await startScriptedApi();
  const rpcsFor = async (size: number, isChunked: boolean) => {
    api.reset();
    const body = `{"data":"${'x'.repeat(size)}"}`;
    const rest = isChunked
      ? `Transfer-Encoding: chunked\r\n\r\n${body.length.toString(16)}\r\n${body}\r\n0\r\n\r\n`
      : `Content-Length: ${body.length}\r\n\r\n${body}`;
    await text(open(`${post}Connection: close\r\n${rest}`));
    expect(api.calls.at(-1).request.data_json).toHaveLength(size + 2);
    return api.rpcs;
  };
  for (const isChunked of [false, true]) {
    expect(await rpcsFor(60_000, isChunked)).toEqual(['EmitEvent']);
    expect(await rpcsFor(500_000, isChunked)).toEqual(['GetCaller', 'EmitEvent']);
  }
});

test("a caller's further large bodies wait unread for those under way, and nobody else's do", async () => {
  api = await startScriptedApi();
  const emitAs = (token: string, type: string) =>
    api.send('POST', '/v1/events', `{"type":"${type}","data":"${'x'.repeat(500_000)}"}`, {
      authorization: `Bearer ${token}`,
    });
  const stalled = open(
    'POST /v1/events/batch HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer a\r\nContent-Length: 10000000\r\n\r\n',
  );
  await poll(() => api.rpcs).toEqual(['GetCaller']);
  const waiting = emitAs('a', 'waiting');
  await poll(() => api.rpcs).toEqual(['GetCaller', 'GetCaller']);
  const emitted = () => api.calls.flatMap(({ request }) => request.type ?? []);

  await emitAs('b', 'other');
  expect(emitted()).toEqual(['other']);
  stalled.destroy();
  await waiting;
  expect(emitted()).toEqual(['other', 'waiting']);
});
