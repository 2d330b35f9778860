import { execFileSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import { copy, expectReloadToAsk, follow, linkFor, press, refresh, see, useBrowser } from './browser.js';

const hookline = useHookline({ env: { HOOKLINE_SIGNATURE_HEADER: 'Acme-Signature' } });
const open = useBrowser();

// Each runs the copied code on the calls given as JSON on standard input, and prints
// the verdicts for two usual forms of the headers.
const runners = {
  'Node.js': (code: string) => [
    process.execPath,
    '--input-type=module',
    '--eval',
    `${code}
    import { json } from 'node:stream/consumers';
    const calls = await json(process.stdin);
    const forms = async (h, body) => [[h, Buffer.from(body)], [new Headers(h), await new Response(body).arrayBuffer()]];
    const verdicts = calls.map(async ([s, h, body]) => (await forms(h, body)).map((form) => verifyWebhook(s, ...form)));
    console.log(JSON.stringify(await Promise.all(verdicts)));`,
  ],
  Python: (code: string) => [
    'python3',
    '-c',
    `${code}
import json, sys
forms = lambda h: [h, {name.title(): value for name, value in h.items()}]
print(json.dumps([[verify_webhook(s, form, body.encode()) for form in forms(h)] for s, h, body in json.load(sys.stdin.buffer)]))`,
  ],
};

test.each(Object.entries(runners))(
  'the copied %s code accepts real deliveries and nothing else',
  async (language, runner) => {
    const org = await hookline.newOrg();
    const inbox = hookline.receiver.inbox();
    const { id, secret } = await org.register(inbox);
    const page = await open(`${await linkFor(org)}/endpoints/${id}/signing`);
    await press(page, language);
    const [program, ...args] = runner(await copy(page, 'Verification code'));

    await org.emit('invoice.paid', { note: 'é 🎉' });
    const before = await inbox.request(1);
    await press(page, 'Rotate secret');
    await press(page, 'Rotate');
    const newSecret = await copy(page, 'Signing secret');
    await press(page, 'I have stored the secret');
    await see(page, 'An earlier secret also signs until');
    await org.emit();
    const during = await inbox.request(2);

    function signedAgo(seconds: number) {
      const time = Math.floor(Date.now() / 1000) - seconds;
      const signature = createHmac('sha256', secret).update(`${time}.{}`).digest('hex');
      return { 'acme-signature': `t=${time},v1=${signature},v2=later` };
    }
    const accepted = [
      [secret, before.headers, before.text],
      [secret, during.headers, during.text],
      [newSecret, during.headers, during.text],
      [secret, signedAgo(200), '{}'],
    ];
    const malformed = ['', 'v1', 't=,v1=', 't=²,v1=0', `t=${Math.floor(Date.now() / 1000)},v1=é,v1`];
    const refused = [
      [newSecret, before.headers, before.text],
      [secret, before.headers, `${before.text} `],
      [secret, signedAgo(400), '{}'],
      [secret, signedAgo(-400), '{}'],
      [secret, {}, '{}'],
      ...malformed.map((header) => [secret, { 'acme-signature': header }, '{}']),
    ];
    const verdicts = execFileSync(program, args, {
      input: JSON.stringify([...accepted, ...refused]),
      encoding: 'utf8',
    });
    expect(JSON.parse(verdicts)).toEqual([
      ...accepted.map(() => [true, true]),
      ...refused.map(() => [false, false]),
    ]);
  },
);

test('a leaked secret can be ended at once', async () => {
  const org = await hookline.newOrg();
  const inbox = hookline.receiver.inbox();
  const { id } = await org.register(inbox);
  const page = await open(`${await linkFor(org)}/endpoints/${id}/signing`);
  await press(page, 'Rotate secret');
  await page.getByLabel('The current secret expires').selectOption('Immediately');
  await press(page, 'Rotate');
  await see(page, 'Copy this secret now');

  await org.emit();
  expect((await inbox.request()).headers['acme-signature']).toMatch(/^t=\d+,v1=[0-9a-f]+$/);
});

test('a new secret stays through Back and the end of its link, and a reload asks first', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  const page = await open(`${await linkFor(org)}/endpoints/${webhook.id}`);
  await follow(page, 'Signing');
  await press(page, 'Rotate secret');
  await press(page, 'Rotate');
  const secret = await copy(page, 'Signing secret');
  await page.goBack();

  await expectReloadToAsk(page);

  await hookline.admin.ok('DELETE', `/v1/keys/${org.keyId}`);
  const refused = page.waitForResponse((response) => response.status() === 401);
  await refresh(page);
  await (await refused).finished();
  expect(await copy(page, 'Signing secret')).toBe(secret);
  await press(page, 'I have stored the secret');
  await see(page, 'This link has been withdrawn');
});
