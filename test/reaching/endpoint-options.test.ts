// The options for reaching a receiver, from the API to the wire.
import { afterAll, expect, test } from '@jest/globals';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { Command } from 'commander';
import { withCredentialFlags, withCredentials } from '../../src/cli/commands/webhooks/credential-flags.js';
import { webhookOptions } from '../../src/contract/gen/webhook-options.js';
import { dialDirectly } from '../../src/egress/connect/dial.js';
import { adviceForError } from '../../src/pages/portal/text/connection-errors.js';
import { createCertificate, createClientCertificate } from '../support/certificates.js';
import { expectInvalid } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { listenOnLoopback } from '../support/ports.js';

const HOST = 'bank.example.com';
const [certificate, client] = [await createCertificate([HOST]), await createClientCertificate('shop')];
const tls = { clientCertificate: client.cert, clientKey: client.key, ca: certificate.cert };
const [url, tokenUrl] = [`https://${HOST}/hooks/Xy7TOKEN`, `https://${HOST}/token/Tenant42?key=K3Y5`];

// It never asks for a certificate, and refuses a delivery with all that it knows.
const forms = [];
const bank = createServer(certificate, async (request, response) => {
  if (!request.url.startsWith('/token')) return void response.writeHead(403).end(`${url} ${tokenUrl}`);
  forms.push(Object.fromEntries(new URLSearchParams(await text(request))));
  response.end('{"access_token": "for-the-bank"}');
});
const bankPort = await listenOnLoopback(bank);
afterAll(() => bank.close().closeAllConnections());

const hookline = useHookline({
  skipsWaits: true,
  env: { HOOKLINE_RETRY_SCHEDULE: '1h' },
  network: {
    resolver: async () => ({ addresses: ['127.0.1.1'], ttlSeconds: 0 }),
    isPublic: (address) => address === '127.0.1.1',
    dial: (_address, port, signal) => dialDirectly('127.0.0.1', port === 443 ? bankPort : port, signal),
  },
});

test('timeoutSeconds limits the silence of deliveries and of tests, and a pull endpoint takes none', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint(() => undefined, { timeoutSeconds: 1 });
  const path = `/v1/webhooks/${webhook.id}`;
  const [{ lastError }, { error }] = await Promise.all([
    org.attempted(webhook, await org.emit()),
    org.ok('POST', `${path}/test`, {}),
  ]);
  expect([lastError, error]).toEqual(Array(2).fill('The request timed out: the connection was idle for 1s'));

  expect((await org.ok('PATCH', path, { timeoutSeconds: 0 })).timeoutSeconds ?? null).toBeNull();
  inbox.answer = 200;
  expect((await org.ok('POST', `${path}/test`, {})).success).toBe(true);
  expectInvalid(await org.post('/v1/webhooks', { pull: true, timeoutSeconds: 5 }), 'body.timeoutSeconds');
});

test('a client needs a secret or a certificate, at its creation and after each edit', async () => {
  const org = await hookline.newOrg();
  const auth = { oauth2: { tokenUrl, clientId: 'shop' } };
  const secretPath = 'body.auth.oauth2.clientSecret';
  expectInvalid(await org.post('/v1/webhooks', { url, auth }), secretPath);
  const webhook = await org.register({ url }, { auth, tls });
  const path = `/v1/webhooks/${webhook.id}`;
  for (const without of [null, { ca: tls.ca }])
    expectInvalid(await org.patch(path, { tls: without }), secretPath);
  await org.ok('PATCH', path, { auth: webhook.auth, tls: webhook.tls });
  await org.ok('PATCH', path, { auth: { oauth2: { ...auth.oauth2, clientSecret: 'secret' } }, tls: null });
  expectInvalid(
    await org.patch(path, { auth: { oauth2: { ...auth.oauth2, clientSecret: ' ' } } }),
    secretPath,
  );
});

test('flags give a resource and no secret; a 403 names the unsent certificate, and is kept without the URLs', async () => {
  const args = [
    '--oauth2-token-url',
    tokenUrl,
    '--oauth2-client-id',
    'shop',
    '--oauth2-resource',
    ' api://a ',
  ];
  const flags = withCredentialFlags(new Command(), webhookOptions).parse(args, { from: 'user' }).opts();
  const org = await hookline.newOrg();
  const webhook = await org.register(
    { url },
    await withCredentials(webhookOptions, { tls, keepResponses: true }, flags),
  );
  const { lastError, attempts } = await org.attempted(webhook, await org.emit());
  expect(forms).toEqual([{ grant_type: 'client_credentials', client_id: 'shop', resource: 'api://a' }]);
  expect(attempts).toMatchObject([
    {
      statusCode: 403,
      responseBody: `https://${HOST}/hooks/[redacted] https://${HOST}/token/[redacted]?key=[redacted]`,
    },
  ]);
  const { error } = await org.ok('POST', `/v1/webhooks/${webhook.id}/test`, {});
  expect(lastError).toBe(`The endpoint answered 403. ${error}`);
  for (const each of [lastError, error]) expect(adviceForError(each)).toMatch(/SSLVerifyClient/);
  expect(hookline.logLines.join()).not.toMatch(/Xy7TOKEN|Tenant42|K3Y5/);
});
