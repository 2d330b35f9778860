// nginx stands in for a public host that demands a client certificate, and passes each request on with what it saw.
import { afterAll, expect, test } from '@jest/globals';
import { dialDirectly } from '../../src/egress/connect/dial.js';
import { createAuthority, createCertificate, createClientCertificate } from '../support/certificates.js';
import { collectionsHolding } from '../support/database.js';
import { ENCRYPTION_KEY, testEnvironment } from '../support/environment.js';
import { expectInvalid } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { startNginx } from '../support/nginx.js';
import { reservePort } from '../support/ports.js';
import { MAIN, spawnHookline } from '../support/process.js';
import { startReceiver } from '../support/receiver.js';

const LOOPBACK = '127.0.0.1';
const [BANK, OPEN] = ['bank.example.com', 'open.example.com'];

const [usual, own, ofClients] = await Promise.all(
  ['Usual', 'Own', 'Clients'].map((name) => createAuthority(name)),
);
const intermediate = await createAuthority('Intermediate', ofClients);
const [first, second] = await Promise.all(
  ['first', 'second'].map((name) => createClientCertificate(name, { issuer: intermediate })),
);
const [bank, open] = [
  await createCertificate([BANK], { issuer: own }),
  await createCertificate([OPEN], { issuer: usual }),
];

const receiver = await startReceiver();
const port = await reservePort();
const serverOf = (host, verifying) => `server {
  listen ${LOOPBACK}:${port} ssl; server_name ${host}; ssl_protocols TLSv1.2 TLSv1.3; ssl_session_cache shared:all:1m;
  ssl_certificate ${host}.pem; ssl_certificate_key ${host}.pem; ${verifying}
  proxy_set_header X-Client $ssl_client_s_dn; proxy_set_header X-Resumed $ssl_session_reused;
  location / { proxy_pass ${receiver.origin}; }
  location ~ /closing$ { keepalive_timeout 0; proxy_pass ${receiver.origin}; }
}`;
const nginx = await startNginx(
  serverOf(BANK, 'ssl_verify_client on; ssl_client_certificate clients.pem; ssl_verify_depth 2;') +
    serverOf(OPEN, ''),
  {
    [`${BANK}.pem`]: `${bank.cert}\n${bank.key}`,
    [`${OPEN}.pem`]: `${open.cert}\n${open.key}`,
    'clients.pem': ofClients.cert,
  },
);

const hookline = useHookline({
  receiver,
  env: { HOOKLINE_RETRY_SCHEDULE: '1h' },
  network: {
    ca: usual.cert,
    resolver: async () => ({ addresses: [LOOPBACK], ttlSeconds: 0 }),
    isPublic: (address) => address === LOOPBACK,
    dial: (_address, _port, signal) => dialDirectly(LOOPBACK, port, signal),
  },
});
afterAll(() => Promise.all([nginx.close(), receiver.close()]));

const tlsOf = ({ cert, key }) => ({
  clientCertificate: `${cert}\n${intermediate.cert}`,
  clientKey: key,
  ca: own.cert,
});
const behind = (host, inbox) => `https://${host}${new URL(inbox.url).pathname}`;

async function register(settings, { host = BANK, suffix = '', answer = 200 } = {}) {
  const org = await hookline.newOrg();
  const inbox = receiver.inbox(answer);
  const webhook = await org.register({ url: behind(host, inbox) + suffix }, settings);
  const send = async () => org.attempted(webhook, await org.emit());
  return { org, inbox, webhook, path: `/v1/webhooks/${webhook.id}`, send };
}

const seen = ({ inbox }, name) => inbox.requests.map(({ headers }) => headers[name]);

test.each(['', '/closing'])(
  'identities that take turns at one host share no connection or session %s',
  async (suffix) => {
    const endpoints = [];
    for (const tls of [tlsOf(first), tlsOf(second), { ca: own.cert }, undefined])
      endpoints.push(await register({ tls }, { suffix }));
    for (let round = 0; round < 2; round++) {
      const ends = [];
      for (const { send } of endpoints) ends.push(await send());
      expect(ends.map(({ lastStatusCode, lastError }) => lastStatusCode ?? lastError)).toEqual([
        200,
        200,
        400,
        expect.stringContaining('not trusted'),
      ]);
    }
    expect(endpoints.map((each) => seen(each, 'x-client'))).toEqual([
      ['CN=first', 'CN=first'],
      ['CN=second', 'CN=second'],
      [],
      [],
    ]);
    if (suffix) expect(seen(endpoints[1], 'x-resumed')).toEqual(['.', 'r']);
  },
);

test('a new certificate is used from the next attempt on, and so is the lack of one', async () => {
  const endpoint = await register({ tls: tlsOf(first) });
  const { org, path, send } = endpoint;
  await send();
  await org.ok('PATCH', path, { tls: tlsOf(second) });
  await send();
  expect(seen(endpoint, 'x-client')).toEqual(['CN=first', 'CN=second']);
  await org.ok('PATCH', path, { tls: null });
  expect((await send()).lastError).toContain('not trusted');
});

test('an own authority adds to the usual ones, and excuses no other host name', async () => {
  expect((await (await register({ tls: { ca: own.cert } }, { host: OPEN })).send()).status).toBe('delivered');
  const misnamed = await register({ tls: tlsOf(first) }, { host: 'other.example.com' });
  expect((await misnamed.send()).lastError).toBe('The TLS certificate is for another host name');
  expectInvalid(
    await misnamed.org.patch(misnamed.path, { tls: { rejectUnauthorized: false } }),
    'body.tls.rejectUnauthorized',
  );
});

test('the token URL gets the same certificates, and an answer that echoes the token is blanked', async () => {
  const tokens = receiver.inbox(
    (_, response) => void response.end('{"access_token": "a-token-for-the-bank"}'),
  );
  const auth = {
    oauth2: { tokenUrl: behind(BANK, tokens), clientId: 'shop', clientSecret: 'the client secret' },
  };
  const answer = ({ headers }, response) => void response.writeHead(403).end(`Not ${headers.authorization}.`);
  const { org, path, send } = await register({ tls: tlsOf(first), auth, keepResponses: true }, { answer });
  expect((await send()).attempts).toMatchObject([{ statusCode: 403, responseBody: 'Not [redacted].' }]);
  expect(seen({ inbox: tokens }, 'x-client')).toEqual(['CN=first']);
  const moved = { oauth2: { ...auth.oauth2, tokenUrl: behind(OPEN, tokens) } };
  expectInvalid(await org.patch(path, { auth: moved }), 'body.tls');
});

test('the key is checked when it is saved, never reads back, and does not follow the URL', async () => {
  const { org, webhook, path, send } = await register({ tls: tlsOf(first) });
  expect(webhook.tls.clientKey).toBe('[redacted]');
  expectInvalid(
    await org.patch(path, { tls: { ...tlsOf(second), clientKey: '[redacted]' } }),
    'body.tls.clientKey',
  );
  expectInvalid(await org.patch(path, { url: `https://${OPEN}/`, tls: webhook.tls }), 'body.tls');
  await org.ok('PATCH', path, { tls: webhook.tls });
  expect((await send()).status).toBe('delivered');
});

// This is last, since it leaves the first process without the key.
test('no secret is stored, logged or audited in the clear, and after `hookline rekey` the new key alone sends them', async () => {
  const password = 'the basic password';
  const endpoint = await register({ tls: tlsOf(first), auth: { basic: { username: 'shop', password } } });
  await endpoint.send();
  const secrets = [password, btoa(`shop:${password}`), first.key.split('\n')[1]];
  expect(await collectionsHolding(hookline.db, secrets)).toEqual([]);
  expect(secrets.filter((secret) => hookline.logLines.join().includes(secret))).toEqual([]);

  const env = { HOOKLINE_ENCRYPTION_KEY: Buffer.alloc(32, 'new').toString('base64') };
  const rekey = spawnHookline(
    { ...testEnvironment(hookline.uri), ...env, HOOKLINE_OTHER_ENCRYPTION_KEYS: ENCRYPTION_KEY },
    { command: [process.execPath, MAIN, 'rekey'] },
  );
  expect(await rekey.exited).toBe(0);
  const peer = await hookline.startPeer({ env });
  await endpoint.org.at(peer.httpUrl).emit();
  const { headers } = await endpoint.inbox.request(2).finally(peer.stop);
  expect(headers).toMatchObject({ 'x-client': 'CN=first', authorization: `Basic ${secrets[1]}` });
});
