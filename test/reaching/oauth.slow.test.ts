// The tests share a clock that jumps, so they run one after another.
import { createServer } from 'node:http';
import { afterAll, expect, jest, test } from '@jest/globals';
import { MINUTE } from '../../src/rules/time.js';
import { collectionsHolding } from '../support/database.js';
import { expectInvalid } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { listenOnLoopback } from '../support/ports.js';
import { deferred, until } from '../support/until.js';

const CLIENT = { clientId: 'shop-1', clientSecret: 'a secret: with+odd/chars%20=' };
const LIFETIME_MS = 10 * MINUTE;

// It warns at length that its set-up is not one for production.
jest.spyOn(console, 'warn').mockImplementation(() => undefined);
const { default: Provider } = await import('oidc-provider');

const server = createServer();
const port = await listenOnLoopback(server);
const issuer = `http://127.0.0.1:${port}`;
const provider = new Provider(issuer, {
  clients: [
    {
      client_id: CLIENT.clientId,
      client_secret: CLIENT.clientSecret,
      grant_types: ['client_credentials'],
      response_types: [],
      scope: 'hooks audit',
    },
  ],
  scopes: ['hooks', 'audit', 'other'],
  features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
  ttl: { ClientCredentials: LIFETIME_MS / 1000 },
});
let issued = 0;
provider.on('client_credentials.saved', () => (issued += 1));
server.on('request', provider.callback());
afterAll(() => server.close().closeAllConnections());

const lookups = [];
const hookline = useHookline({
  allow: [issuer],
  env: { HOOKLINE_RETRY_SCHEDULE: '1h,1h' },
  // Every name leads to loopback, which is not public.
  network: { resolver: async (host) => (lookups.push(host), { addresses: ['127.0.0.1'], ttlSeconds: 0 }) },
});

const tokenOf = ({ headers }) => headers.authorization.replace('Bearer ', '');
const checkingTokens = async (request) =>
  (await provider.ClientCredentials.find(tokenOf(request))) ? 200 : 401;
const authWith = (changes = {}) => ({ oauth2: { tokenUrl: `${issuer}/token`, ...CLIENT, ...changes } });
const open = (changes = {}, answer = checkingTokens) =>
  hookline.newEndpoint(answer, { auth: authWith(changes) });

/** A token URL that answers as the test says. */
function scriptedTokens(answer) {
  return hookline.receiver.inbox(async (request, response) => {
    const [status, body] = await answer(request);
    response
      .writeHead(status, { location: `${issuer}/token` })
      .end(typeof body === 'string' ? body : JSON.stringify(body));
  });
}

test('one fetch serves concurrent sends and later ones, until shortly before the token expires', async () => {
  const { org, inbox, webhook } = await open({ scopes: ['hooks audit'] });
  const before = issued;
  await org.emitMany(12);
  await org.drained(webhook);
  hookline.clock.advance(LIFETIME_MS - 2 * MINUTE);
  await org.delivery(webhook, await org.emit());
  expect([issued - before, new Set(inbox.requests.map(tokenOf)).size]).toEqual([1, 1]);
  expect((await provider.ClientCredentials.find(tokenOf(inbox.requests[0]))).scope).toBe('hooks audit');

  hookline.clock.advance(MINUTE);
  expect(await org.delivery(webhook, await org.emit())).toMatchObject({
    status: 'delivered',
    attemptCount: 1,
  });
  expect([issued - before, new Set(inbox.requests.map(tokenOf)).size]).toEqual([2, 2]);
});

test.each([401, 403])('after a %d the resend has a new token, and counts against nobody', async (refusal) => {
  const { org, inbox, webhook } = await open({}, async (request) =>
    (await checkingTokens(request)) === 200 ? 200 : refusal,
  );
  await org.delivery(webhook, await org.emit());
  await (await provider.ClientCredentials.find(tokenOf(inbox.requests[0]))).destroy();
  const { attempts } = await org.delivery(webhook, await org.emit());
  expect(attempts.map(({ statusCode }) => statusCode)).toEqual([refusal, 200]);
  expect(inbox.requests).toHaveLength(3);
});

test('a receiver that refuses every token gets the usual schedule, and is failing', async () => {
  const { org, inbox, webhook } = await open({}, () => 401);
  const { id, nextAttemptAt } = await org.attempted(webhook, await org.emit());
  expect(new Date(nextAttemptAt) - hookline.clock.now()).toBeGreaterThan(50 * MINUTE);
  expect((await org.webhook(webhook)).failingSince).toBeDefined();
  await org.ok('POST', `/v1/deliveries/${id}/retry`);
  expect(tokenOf(await inbox.request(2))).not.toBe(tokenOf(inbox.requests[0]));
});

test('no token is shared between endpoints, or outlives a change of the client', async () => {
  const [one, other] = [await open(), await open()];
  for (const { org, webhook } of [one, other]) await org.delivery(webhook, await org.emit());
  expect(tokenOf(one.inbox.requests[0])).not.toBe(tokenOf(other.inbox.requests[0]));

  await one.org.ok('PATCH', `/v1/webhooks/${one.webhook.id}`, { auth: authWith({ clientSecret: 'wrong' }) });
  expect((await one.org.attempted(one.webhook, await one.org.emit())).lastError).toBe(
    "No OAuth token could be fetched. The token URL answered 401: it does not accept the client's id or secret",
  );
  expect(one.inbox.requests).toHaveLength(1);
});

test('a server that wants the secret in the body, and answers loosely, is served too', async () => {
  const tokens = scriptedTokens(({ text }) =>
    new URLSearchParams(text).get('client_secret') === CLIENT.clientSecret
      ? [
          200,
          {
            access_token: 't'.repeat(7000),
            token_type: 'BearerToken',
            expires_in: '600',
            id_token: 'x',
            scope: ['a'],
          },
        ]
      : [400, { error: 'invalid_request' }],
  );
  const { org, inbox, webhook } = await open(
    { tokenUrl: tokens.url, audience: 'https://api.example.com/' },
    200,
  );
  await org.delivery(webhook, await org.emit());
  hookline.clock.advance(LIFETIME_MS);
  await org.delivery(webhook, await org.emit());
  expect(inbox.requests.map(tokenOf)).toEqual(['t'.repeat(7000), 't'.repeat(7000)]);
  expect(tokens.requests.map(({ headers }) => 'authorization' in headers)).toEqual([true, false, false]);
  expect(new URLSearchParams(tokens.requests[0].text).get('audience')).toBe('https://api.example.com/');
});

test('a token that has not expired is used while its renewal fails', async () => {
  const tokens = scriptedTokens(() =>
    tokens.requests.length === 1 ? [200, { access_token: 'first', expires_in: 600 }] : [503, ''],
  );
  const { org, webhook } = await open({ tokenUrl: tokens.url }, 200);
  const statuses = [];
  for (const waitMs of [0, LIFETIME_MS - MINUTE, MINUTE]) {
    hookline.clock.advance(waitMs);
    statuses.push((await org.attempted(webhook, await org.emit())).status);
  }
  expect([statuses, tokens.requests.length]).toEqual([['delivered', 'delivered', 'pending'], 3]);
});

test.each([
  [410, { error: 'INSIDE' }, 'answered 410'],
  [307, 'INSIDE', 'answered 307'],
  [200, '<html>INSIDE', 'did not answer with a bearer token in JSON'],
  [200, { access_token: 'INSIDE\r\nX: y' }, 'did not answer with a bearer token in JSON'],
])(
  'a token URL that answers %d with %j fails the attempt, and nothing of that is kept',
  async (status, body, cause) => {
    const tokens = scriptedTokens(() => [status, body]);
    const { org, inbox, webhook } = await hookline.newEndpoint(200, {
      auth: authWith({ tokenUrl: tokens.url }),
      keepResponses: true,
    });
    const delivery = await org.attempted(webhook, await org.emit());
    expect(delivery.lastError).toBe(`No OAuth token could be fetched. The token URL ${cause}`);
    expect([inbox.requests, (await org.webhook(webhook)).status]).toEqual([[], 'active']);
    expect(JSON.stringify(delivery) + hookline.logLines.join()).not.toContain('INSIDE');
  },
);

test('the token URL obeys the rules for URLs when it is saved, and those for addresses at each fetch', async () => {
  const { org, inbox, webhook } = await open({ tokenUrl: 'https://login.example.com/token' });
  expect((await org.attempted(webhook, await org.emit())).lastError).toContain(
    'an address that is not public',
  );
  expect([lookups, inbox.requests]).toEqual([['login.example.com'], []]);
  for (const tokenUrl of [
    'http://login.example.com/',
    'https://localhost/',
    'https://login.example.com:8443/',
    'https://a:b@login.example.com/',
  ])
    expectInvalid(
      await org.patch(`/v1/webhooks/${webhook.id}`, { auth: authWith({ tokenUrl }) }),
      'body.auth.oauth2.tokenUrl',
    );
});

test.each([
  [
    'a pause',
    (org, path) => org.ok('POST', `${path}/pause`),
    (org, path) => org.ok('POST', `${path}/resume`),
  ],
  [
    'an edit',
    (org, path) =>
      org
        .ok('PATCH', path, { auth: null })
        .then(() => org.ok('POST', `${path}/pause`))
        .then(() => org.ok('POST', `${path}/resume`)),
    () => undefined,
  ],
])(
  'after %s that comes while the token is fetched, the prepared request does not leave',
  async (_, change, undo) => {
    const answer = deferred();
    const tokens = scriptedTokens(() => answer.promise);
    const { org, inbox, webhook } = await open({ tokenUrl: tokens.url }, 200);
    const path = `/v1/webhooks/${webhook.id}`;
    const withheld = () =>
      hookline.db.collection('deliveries').findOne({ endpointId: webhook.id, attemptCount: 0 });
    const event = await org.emit();
    await tokens.request();
    await change(org, path);
    answer.resolve([200, { access_token: 'early' }]);
    await until(async () => (await withheld()) ?? inbox.requests.length);
    expect(inbox.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
    await undo(org, path);
    expect(await org.delivery(webhook, event)).toMatchObject({ status: 'delivered', attemptCount: 1 });
  },
);

test('a slow token URL neither bunches the requests of a limited endpoint nor costs them an attempt', async () => {
  const answer = deferred();
  const tokens = scriptedTokens(() => answer.promise);
  const { org, webhook } = await hookline.newEndpoint(200, {
    auth: authWith({ tokenUrl: tokens.url }),
    rateLimit: 8,
  });
  const ids = await org.emitMany(2);
  await until(async () => (await org.deliveries(webhook)).every(({ attemptCount }) => attemptCount === 1));
  answer.resolve([200, { access_token: 'late' }]);
  const [one, other] = await Promise.all(ids.map((id) => org.delivery(webhook, { id })));
  expect([one.attemptCount, other.attemptCount, tokens.requests.length]).toEqual([1, 1, 1]);
  expect(
    Math.abs(new Date(one.attempts[0].startedAt) - new Date(other.attempts[0].startedAt)),
  ).toBeGreaterThanOrEqual(100);
});

test('the client secret follows neither URL to another origin, nor to another path for a portal link', async () => {
  const { org, webhook } = await open();
  const link = await org.newLink();
  const path = `/v1/webhooks/${webhook.id}`;
  const kept = (tokenUrl) => ({ auth: authWith({ tokenUrl, clientSecret: '[redacted]' }) });
  expect(webhook.auth).toMatchObject(kept(`${issuer}/token`).auth);
  expectInvalid(await org.patch(path, kept('https://login.example.com/token')), 'body.auth');
  expectInvalid(await org.patch(path, { url: 'https://hooks.example.com/' }), 'body.auth');
  expectInvalid(await link.patch(path, kept(`${issuer}/token?tenant=2`)), 'body.auth');
  expectInvalid(
    await org.patch(path, { auth: { basic: { username: 'a', password: '[redacted]' } } }),
    'body.auth.basic.password',
  );

  await org.ok('PATCH', path, kept(`${issuer}/token?key=in-the-query`));
  expect((await org.delivery(webhook, await org.emit())).status).toBe('delivered');
  expect((await org.get('/v1/audit')).text).not.toContain('in-the-query');
  await link.ok('PATCH', path, { auth: authWith({ tokenUrl: 'https://login.example.com/token' }) });
});

test('auth that could not work is refused with the cause', async () => {
  const org = await hookline.newOrg();
  const { url } = hookline.receiver.inbox();
  const basic = { username: 'shop', password: 'secret' };
  for (const [settings, path, cause] of [
    [{ url: 'https://shop:secret@hooks.example.com/' }, 'url', /auth\.basic/],
    [{ auth: { basic, ...authWith() } }, 'auth', /only one of/],
    [{ auth: { basic: { username: 'a:b' } } }, 'auth.basic.username', /colon/],
    [{ auth: authWith({ clientSecret: 'pasted\n' }) }, 'auth.oauth2.clientSecret', /U\+000A/],
    [{ auth: authWith({ clientId: undefined }) }, 'auth.oauth2.clientId', /required/],
    [{ auth: { basic }, headers: { Authorization: 'x' } }, 'headers.Authorization', /is set by auth/],
  ]) {
    const answer = await org.post('/v1/webhooks', { url, ...settings });
    expectInvalid(answer, `body.${path}`);
    expect(answer.body.error.message).toMatch(cause);
  }
});

test('neither the client secret nor a token is stored or logged in the clear', async () => {
  const { org, inbox, webhook } = await open();
  await org.delivery(webhook, await org.emit());
  const secrets = [CLIENT.clientSecret, tokenOf(inbox.requests[0])];
  expect(await collectionsHolding(hookline.db, secrets)).toEqual([]);
  expect(secrets.filter((secret) => hookline.logLines.join().includes(secret))).toEqual([]);
});
