// What a customer is told when their name servers, their certificate or their server really fail.
import { createServer, type ServerOptions } from 'node:https';
import { afterAll, expect, test } from '@jest/globals';
import { DAY } from '../../src/rules/time.js';
import { built } from '../support/built.js';
import { createAuthority, createCertificate } from '../support/certificates.js';
import { startDnsServer } from '../support/dns-server.js';
import { useHookline } from '../support/harness.js';
import { startMailServer } from '../support/mail-server.js';
import { listenOnLoopback } from '../support/ports.js';
import { until } from '../support/until.js';
import { fill, follow, linkFor, press, screenshot, see, useBrowser } from './browser.js';

const LOOPBACK = '127.0.0.1';
const HOST = 'hooks.example.com';

const smtp = await startMailServer();
const dns = await startDnsServer({
  [HOST]: { addresses: [LOOPBACK] },
  'broken.example.com': { fails: true },
});
afterAll(() => Promise.all([smtp.close(), dns.close()]));

const ports: number[] = [];

/** Starts an https server that would take any request, and returns its URL. */
async function serve(options: ServerOptions) {
  const server = createServer(options, (_, response) => response.end());
  const port = await listenOnLoopback(server);
  afterAll(() => void server.close());
  ports.push(port);
  return `https://${HOST}:${port}/`;
}

const root = await createAuthority();
const sound = await createCertificate([HOST], { issuer: root });
const demanding = { ...sound, requestCert: true, ca: root.cert };

const failures = [
  {
    name: 'a name that does not exist',
    url: 'https://misspelt.example.com/',
    cause: 'The DNS lookup found no address for the host.',
    advice:
      'Check the spelling of the host name in the URL, and that it has an A or AAAA record in public DNS.',
  },
  {
    name: 'a name server that fails',
    url: 'https://broken.example.com/',
    cause: 'The DNS lookup failed (ESERVFAIL).',
    advice: 'Check that your domain’s name servers answer, and that its DNSSEC records are valid.',
  },
  {
    name: 'an expired certificate',
    url: await serve(await createCertificate([HOST], { issuer: root, expired: true })),
    cause: 'The TLS certificate has expired.',
    advice: 'Renew it, and have your server load the new one.',
  },
  {
    name: 'a certificate for another host',
    url: await serve(await createCertificate(['www.example.com'], { issuer: root })),
    cause: 'The TLS certificate is for another host name.',
    advice: 'Install a certificate that covers the host name in the URL, or correct the URL.',
  },
  {
    name: 'a self-signed certificate',
    url: await serve(await createCertificate([HOST])),
    cause: 'The TLS certificate is self-signed.',
    advice: 'Install one from a public authority, or add your own authority to this endpoint’s settings.',
  },
  {
    name: 'a missing intermediate certificate',
    url: await serve(
      await createCertificate([HOST], { issuer: await createAuthority('Intermediate', root) }),
    ),
    cause:
      'The TLS certificate chain is missing an intermediate certificate, or its authority is not trusted.',
    advice: 'Have your server send the full chain, or add your own authority to this endpoint’s settings.',
  },
  {
    name: 'a demand for a client certificate',
    url: await serve(demanding),
    cause: 'The server requires a TLS client certificate.',
    advice: 'Add one that it accepts to this endpoint’s settings, or stop requiring one.',
  },
  {
    name: 'the same demand in TLS 1.2',
    url: await serve({ ...demanding, maxVersion: 'TLSv1.2' }),
    cause:
      'The server refused the last step of the TLS handshake, so it probably requires a client certificate.',
    advice: 'Add one that it accepts to this endpoint’s settings, or stop requiring one.',
  },
];

const { createDnsResolver } = await built('egress/connect/resolver.js');
const hookline = useHookline({
  env: {
    HOOKLINE_RETRY_SCHEDULE: '1d',
    HOOKLINE_ALLOW_PORTS: ports.join(','),
    HOOKLINE_SMTP_URL: `smtp://${LOOPBACK}:${smtp.port}`,
    HOOKLINE_MAIL_FROM: 'Acme <webhooks@acme.example>',
  },
  network: {
    ca: root.cert,
    resolver: createDnsResolver([dns.address]),
    isPublic: (address) => address === LOOPBACK,
  },
});
const open = useBrowser();

test.each(failures)(
  '$name is explained for a test and for a delivery',
  async ({ name, url, cause, advice }) => {
    const org = await hookline.newOrg();
    const webhook = await org.register({ url });
    await org.attempted(webhook, await org.emit('invoice.paid'));
    const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}`);

    await press(page, 'Send test');
    await press(page, 'Send');
    const outcome = page.getByRole('dialog').getByRole('alert');
    expect(await outcome.textContent()).toBe(`The test was not delivered${cause} ${advice}`);
    await screenshot(page, `test with ${name}`, false);
    await press(page, 'Close');

    await page
      .getByRole('row', { name: cause.slice(0, -1) })
      .getByRole('link')
      .click();
    const verdict = page.getByRole('status').filter({ hasText: 'The next attempt is due' });
    expect(await verdict.textContent()).toContain(`Not delivered yet${cause} ${advice} The next`);
    await screenshot(page, `delivery with ${name}`);
  },
);

test('after a 410 the contact that the customer named gets a mail, and the page says why', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint(410);
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}`);
  await follow(page, 'Settings');
  await fill(page, 'Contact email (optional)', ' on-call@customer.example ');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);

  await org.emit();
  const { to, text } = await until(() => smtp.mails[0]);
  // Quoted-printable breaks long lines.
  const mail = text.replaceAll('=\r\n', '');
  expect(to).toBe('on-call@customer.example');
  expect(mail.split('\r\n')).toEqual(
    expect.arrayContaining([
      'From: Acme <webhooks@acme.example>',
      'To: on-call@customer.example',
      `  ${hookline.receiver.origin}`,
      `  ${webhook.id}`,
      'It answered 410 Gone, which asks a sender to stop. (Reason: gone)',
      expect.stringContaining('then enable the endpoint again'),
    ]),
  );
  expect(mail.replaceAll('\r\n ', ' ')).toContain(
    `Subject: Your webhook endpoint ${webhook.id} was disabled`,
  );
  for (const withheld of [inbox.url, webhook.secret]) expect(mail).not.toContain(withheld);

  await page.reload();
  expect(await page.getByRole('alert').textContent()).toContain(
    'This endpoint is disabledYour server answered 410 Gone, which asks us to stop sending. Correct the URL',
  );
});

test('after five days of failures the contact has been told, and a recovery says what really arrived', async () => {
  const contactEmail = 'days@customer.example';
  const { org, inbox, webhook } = await hookline.newEndpoint(500, {
    contactEmail,
    eventTypes: ['invoice.*'],
  });
  const mailed = (words: string) =>
    until(() =>
      smtp.mails.some(({ to, text }) => to === contactEmail && text.replaceAll('\r\n ', ' ').includes(words)),
    );
  const ids: string[] = [];
  for (const days of [0, 1.7, 1.7, 1.7]) {
    hookline.clock.advance(days * DAY);
    const event = await org.emit();
    ids.push(event.id);
    await org.delivery(webhook, event, ({ status, attempts }) => status === 'failed' || attempts.length > 0);
    if (ids.length === 2) await mailed(`${webhook.id} is failing`);
  }
  await mailed(`${webhook.id} was disabled`);
  hookline.clock.advance(1.2 * DAY);
  await org.drained(webhook);
  ids.push((await org.emit()).id);

  const mended = hookline.receiver.inbox(({ id }) => (id === ids[1] ? 500 : 200));
  const page = await open(`${await linkFor(org, { ttlSeconds: 604_800 })}/endpoints/${webhook.id}/settings`);
  await see(page, 'Every attempt failed for five days');
  await fill(page, 'URL', mended.url);
  await press(page, 'Send test');
  await see(page, 'Your unsaved changes are not tested');
  await see(page.getByRole('dialog'), inbox.url);
  await press(page, 'Close');
  await press(page, 'Save changes');
  await see(page, /^Saved$/);
  await press(page, 'Send test');
  await press(page, 'Send');
  await see(page, 'Your server answered HTTP 200');
  expect(JSON.parse(mended.requests[0].text).type).toBe('invoice.test');
  await press(page, 'Close');
  await press(page, 'Enable endpoint');

  async function recover(count: string) {
    await follow(page, 'Recover missed events');
    await press(page, 'Count events');
    await see(page, `${count} to send`);
    await press(page, 'Start recovery');
  }
  await recover('5 events');
  await see(page, '4 of 5 arrived. 1 not arrived yet.');
  expect(mended.ids.slice(1).sort()).toEqual(ids);
  hookline.clock.advance(1.2 * DAY);
  await see(page, 'Recovery incomplete');
  await see(page, '4 of 5 arrived. 1 failed again.');
  await screenshot(page, 'desktop-light-recovery-incomplete');

  await follow(page, 'Recover');
  await see(page.getByRole('listitem'), 'Recovery incomplete');
  await screenshot(page, 'desktop-light-recoveries');
  mended.answer = 200;
  await follow(page, 'Overview');
  await recover('1 event');
  await see(page, 'Recovery complete');
  expect(mended.ids.slice(6)).toEqual([ids[1], ids[1]]);
  await follow(page, 'Overview');
  await page.getByText('Recover missed events').waitFor({ state: 'detached' });
});
