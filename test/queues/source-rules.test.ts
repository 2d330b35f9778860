import { expect, test } from '@jest/globals';
import { HeldRows } from '../../src/cli/relay/queue/held-rows.js';
import { readMessage } from '../../src/cli/relay/queue/read-message.js';
import { toMessage } from '../../src/cli/relay/rabbitmq/message.js';
import { Prefetch } from '../../src/cli/relay/rabbitmq/prefetch.js';
import { readQueueUrl } from '../../src/cli/relay/sqs/queue-url.js';
import { MAIN, spawnHookline } from '../support/process.js';

test.each([
  ['sqs.eu-west-1.amazonaws.com', 'eu-west-1'],
  ['sqs-fips.us-east-2.amazonaws.com', 'us-east-2'],
  ['sqs.cn-north-1.amazonaws.com.cn', 'cn-north-1'],
  ['vpce-0a1-b2.sqs.eu-west-1.vpce.amazonaws.com', 'eu-west-1'],
  ['sqs.eu-west-1.api.aws', 'eu-west-1'],
  ['queues.example.com:9324', undefined],
])('the host %s names the region %s', (host, region) => {
  expect(readQueueUrl('--from', `https://${host}/123456789012/a.fifo`)).toMatchObject({
    region,
    name: 'a.fifo',
    isFifo: true,
  });
});

test.each([
  'https://me:hunter2@example.com/1/a',
  'https://example.com/1/a?hunter2',
  'https://example.com/hunter2',
])('refuses %s without repeating it', (url) =>
  expect(() => readQueueUrl('--from', url)).toThrow(/^--from: must be the URL of an SQS queue(?!.*hunter2)/),
);

test('takes no id of raw bytes for a key, and no milliseconds for a time', () => {
  const read = (properties: object) => toMessage({ content: Buffer.of(), properties } as never);
  const [seconds, bytes] = [1_700_000_000, Buffer.of(0xff, 0x41).toString()];
  expect(read({ messageId: 'é', timestamp: seconds })).toMatchObject({
    id: 'é',
    sentAt: new Date(seconds * 1000),
  });
  expect(read({ messageId: bytes, timestamp: seconds * 1000 })).toMatchObject({
    id: undefined,
    sentAt: undefined,
  });
});

test('a long run of small messages restores the prefetch that large ones have lowered', () => {
  const prefetch = new Prefetch();
  const changesIn = (length: number, bytes: number) =>
    Array.from({ length }, () => prefetch.adjust(bytes, { messages: 1, bytes })).filter(Boolean).length;
  expect([prefetch.adjust(2 ** 20, { messages: 129, bytes: 129 * 2 ** 20 }), prefetch.count]).toEqual([
    true,
    65,
  ]);
  expect([changesIn(4000, 2 ** 20), prefetch.count]).toEqual([0, 65]);
  expect([changesIn(8000, 1000), prefetch.count]).toEqual([1, 4000]);
});

test("orgs take turns in a batch, and each org's messages keep their order", () => {
  const held = new HeldRows();
  for (const id of ['a1', 'a2', 'a3', 'a4', 'c1', 'b1'])
    held.add(readMessage({ id, body: Buffer.from(`{"orgId":"${id[0]}"}`), sentAt: undefined }));
  const read = (rows: number, bytes: number) =>
    held.read(['a', 'b'], { rows, bytes }).map(({ label }) => label);
  expect(read(4, Infinity)).toEqual(['a1', 'b1', 'a2', 'a3']);
  expect(read(4, 14)).toEqual(['a1', 'b1']);
});

test.each([
  ['postgres://127.0.0.1:1/shop', [], []],
  ['amqp://127.0.0.1:1', ['--queue', 'a', '--set-aside-to', 'b'], ['amqplib']],
  ['http://127.0.0.1:1/1/a', ['--set-aside-to', 'http://127.0.0.1:1/1/b'], ['@aws-sdk']],
])('a relay from %s loads only its own library', async (uri, flags, libraries) => {
  const aws = { AWS_REGION: 'us-east-1', AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'b' };
  const command = [process.execPath, MAIN, 'relay', 'set-aside', '--from', uri, ...flags];
  const running = spawnHookline({ ...aws, NODE_DEBUG: 'module' }, { command });
  expect(await running.exited).toBe(1);
  expect(running.output()).toContain('ECONNREFUSED');
  expect(
    ['amqplib', '@aws-sdk'].filter((name) => running.output().includes(`node_modules/${name}/`)),
  ).toEqual(libraries);
});
