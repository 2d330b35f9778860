import { execFileSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import { copy, linkFor, press, see, useBrowser } from './browser.js';

const hookline = useHookline({ env: { HOOKLINE_SIGNATURE_HEADER: 'Acme-Signature' } });
const open = useBrowser();

// Each runs the copied code on the calls given as JSON on standard input, and prints the verdicts.
const runners = {
  'Node.js': (code: string) => [
    process.execPath,
    '--input-type=module',
    '--eval',
    `${code}
    import { json } from 'node:stream/consumers';
    const calls = await json(process.stdin);
    console.log(JSON.stringify(calls.map(([s, h, body]) => verifyWebhook(s, h, Buffer.from(body)))));`,
  ],
  Python: (code: string) => [
    'python3',
    '-c',
    `${code}
import json, sys
print(json.dumps([verify_webhook(s, h, body.encode()) for s, h, body in json.load(sys.stdin.buffer)]))`,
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
    expect(JSON.parse(verdicts)).toEqual([...accepted.map(() => true), ...refused.map(() => false)]);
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
