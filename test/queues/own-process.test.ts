import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, expect, test } from '@jest/globals';
import { takeDatabase } from '../support/database-pool.js';
import { ADMIN_KEY, testEnvironment } from '../support/environment.js';
import { poll } from '../support/poll.js';
import { MAIN, startServer } from '../support/process.js';
import { startReceiver } from '../support/receiver.js';
import { Admin } from '../support/rest.js';
import { ALL_KINDS } from './aws.js';

const scratch = mkdtempSync(join(tmpdir(), 'hookline-own-process-'));
const receiver = await startReceiver();
let server;
afterEach(() => server.kill());
afterAll(() => (rmSync(scratch, { recursive: true }), receiver.close()));

async function start(flags: string[] = []) {
  const env = { HOOKLINE_DESTINATION_KINDS: ALL_KINDS, HOME: scratch, AWS_ENDPOINT_URL: receiver.origin };
  const command = [process.execPath, ...flags, MAIN, 'serve'];
  server = await startServer(
    { ...testEnvironment(await takeDatabase(), [receiver.origin]), ...env },
    { command },
  );
  return new Admin(server.httpUrl, ADMIN_KEY).newOrg();
}

const destination = {
  sqs: {
    queueUrl: 'https://sqs.eu-west-1.amazonaws.com/123456789012/orders',
    credentials: { roleArn: 'arn:aws:iam::123456789012:role/events' },
  },
};

test("a kind's libraries are loaded only when an endpoint of that kind is sent to", async () => {
  const hook =
    'export const resolve = (name, context, next) => (process._rawDebug(`imports ${name}`), next(name, context))';
  writeFileSync(join(scratch, 'hook.mjs'), hook);
  const org = await start(['--loader', join(scratch, 'hook.mjs')]);
  const loaded = () => [
    ...new Set(
      server
        .output()
        .match(/(?<=^imports )(amqplib|aws4|fast-xml-parser|nodemailer|pino-pretty|@aws-sdk.*)$/gm),
    ),
  ];
  const inbox = receiver.inbox();
  await org.register(inbox);
  const { id } = await org.register({}, { destination, eventTypes: ['other'] });
  await org.emit();
  await inbox.request();
  expect(loaded()).toEqual([]);
  await org.ok('POST', `/v1/webhooks/${id}/test`);
  expect(loaded()).toContain('aws4');
  expect(loaded()).not.toContain('amqplib');
});

test('without an AWS identity of its own a worker tells the operator, and later deliveries spend no attempt', async () => {
  const org = await start();
  const webhook = await org.register({}, { destination });
  expect((await org.ok('POST', `/v1/webhooks/${webhook.id}/test`)).error).toContain('no AWS identity');
  await org.emit();
  await poll(() => server.output()).toContain('Hookline has no AWS identity with which to assume roles');
  expect(await org.deliveries(webhook)).toMatchObject([{ status: 'pending', attemptCount: 0 }]);
  expect((await org.webhook(webhook)).failingSince).toBeUndefined();
});
