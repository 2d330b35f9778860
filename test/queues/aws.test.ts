import { createHash } from 'node:crypto';
import { PutRuleCommand, PutTargetsCommand } from '@aws-sdk/client-eventbridge';
import { CreateBucketCommand, GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { afterAll, describe, expect, test } from '@jest/globals';
import { MINUTE } from '../../src/rules/time.js';
import { expectSigned, times } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { startMinio } from '../support/minio.js';
import { entryResults, errors } from './aws-stand-in.js';
import { headersOfAttributes, newName, startAws } from './aws.js';

const [aws, minio] = await Promise.all([startAws(), startMinio()]);
const hookline = useHookline({
  allow: [...aws.harness.allow, minio.url],
  env: { ...aws.harness.env, HOOKLINE_RETRY_SCHEDULE: '1h,1h' },
});
afterAll(() => Promise.all([aws.stop(), minio.stop()]));

async function open({ destination }, settings = {}) {
  const org = await hookline.newOrg();
  const webhook = await org.register({}, { destination, ...settings });
  const path = `/v1/webhooks/${webhook.id}`;
  return {
    org,
    webhook,
    path,
    errorOfTest: async () => (await org.ok('POST', `${path}/test`)).error,
    /** Emits the events in one call, and gives each one's delivery after its first attempt. */
    async attempt(events: object[]) {
      const { results } = await org.ok('POST', '/v1/events/batch', {
        events: events.map((each) => ({ type: 'a', ...each })),
      });
      return Promise.all(results.map(({ event }) => org.attempted(webhook, event)));
    },
  };
}

function changed({ destination }, members: object) {
  const [[kind, options]] = Object.entries(destination);
  return { destination: { [kind]: { ...options, ...members } } };
}

const sizesOfCalls = (name: string) => aws.callsTo(name).flatMap(({ input }) => input.Entries?.length ?? []);

describe('SQS', () => {
  test('a consumer gets the exact body, and verifies it from the attributes', async () => {
    const queue = await aws.newQueue();
    const { org, webhook } = await open(queue);
    const { event } = await org.ok(
      'POST',
      '/v1/events',
      '{"type":"a.b","data":{ "n": 1.10, "s": "é😀<&>" }}',
    );
    expect(await org.delivery(webhook, event)).toMatchObject({ status: 'delivered' });
    const [{ Body: text, MessageAttributes }] = await queue.receive();
    const headers = headersOfAttributes(MessageAttributes);
    expect(text).toContain('"data":{ "n": 1.10, "s": "é😀<&>" }}');
    expect(Object.keys(headers).sort()).toEqual([
      'content-type',
      'webhook-event-type',
      'webhook-id',
      'webhook-signature',
      'webhook-timestamp',
    ]);
    expectSigned({ id: event.id, text, headers }, webhook.secret);
  });

  test('new events and a backlog share calls, but not under order or a limit of the endpoint', async () => {
    const queue = await aws.newQueue();
    aws.script(queue.name, (call) => entryResults(call, () => undefined));
    const { org, webhook, path } = await open(queue);
    await org.emitMany(25);
    await org.drained(webhook);
    expect(sizesOfCalls(queue.name).sort((a, b) => a - b)).toEqual([5, 10, 10]);

    await org.ok('POST', `${path}/pause`);
    await org.emitMany(1000);
    await org.ok('POST', `${path}/resume`);
    await org.drained(webhook);
    expect(sizesOfCalls(queue.name).length - 3).toBeLessThanOrEqual(110);

    for (const limit of [{ ordered: true }, { ordered: false, rateLimit: 1000 }]) {
      const before = sizesOfCalls(queue.name).length;
      await org.ok('PATCH', path, limit);
      await org.emitMany(3);
      await org.drained(webhook);
      expect(sizesOfCalls(queue.name).slice(before)).toEqual([1, 1, 1]);
    }
  });

  test('with order by key a call holds one message of each key, and a FIFO queue gets each key in order', async () => {
    const queue = await aws.newQueue({ isFifo: true });
    const { org, webhook } = await open(queue, { orderedByKey: true });
    await org.emitKeyed(times(12, (n) => `ключ ${n % 3}`));
    await org.drained(webhook);
    const groups = aws
      .callsTo(queue.name)
      .map(({ input }) => input.Entries.map(({ MessageGroupId }) => MessageGroupId));
    expect(groups.map((each) => new Set(each).size)).toEqual(groups.map(({ length }) => length));
    expect(groups.length).toBeLessThan(12);
    const group = createHash('sha256').update('ключ 1').digest('hex');
    const ofKey = (await queue.receive()).filter(({ Attributes }) => Attributes.MessageGroupId === group);
    expect(ofKey.map(({ Body }) => JSON.parse(Body).data.n)).toEqual([1, 4, 7, 10]);
  });

  test('a FIFO queue drops the retry of a message that had arrived, and takes a replay', async () => {
    const queue = await aws.newQueue({ isFifo: true });
    const { org, webhook, path, attempt } = await open(queue, { ordered: true });
    aws.script(queue.name, async ({ forward }) => {
      aws.script(queue.name, () => undefined);
      await forward();
      return errors.sqs('InternalFailure', 500);
    });
    const [{ id, eventId }] = await attempt([{ data: {} }]);
    await org.ok('POST', `/v1/deliveries/${id}/retry`);
    await org.drained(webhook);
    expect(await queue.receive()).toMatchObject([{ Attributes: { MessageGroupId: webhook.id } }]);
    await org.ok('POST', `${path}/replay`, { eventId });
    await org.drained(webhook);
    expect(await queue.receive()).toHaveLength(1);
  });

  test('a message that it can never take fails at once, alone, and leaves the endpoint healthy', async () => {
    const queue = await aws.newQueue();
    aws.script(queue.name, (call) =>
      entryResults(call, (text) => (text.includes('over') ? 'InvalidParameterValue' : undefined)),
    );
    const { org, webhook, attempt } = await open(queue, {
      transform: 'const transform = ({ data }) => ({ body: data + data })',
    });
    const data = ['x'.repeat(2 ** 19), '\uFFFF', 'over', 'y'.repeat(2 ** 18), 'z'.repeat(2 ** 18)];
    const failed = (words: string) => ({
      status: 'failed',
      attemptCount: 1,
      lastError: expect.stringContaining(words),
    });
    expect([
      ...(await attempt([{ data: data[0] }])),
      ...(await attempt(data.slice(1).map((each) => ({ data: each })))),
    ]).toMatchObject([
      failed('too large'),
      failed('a character'),
      failed("the queue's maximum size"),
      { status: 'delivered' },
      { status: 'delivered' },
    ]);
    expect(aws.callsTo(queue.name).map(({ body }) => body.length < 2 ** 20)).toEqual([true, true]);
    expect((await org.webhook(webhook)).failingSince).toBeUndefined();
  });

  test('when a shared call is refused for its content, each message goes alone and only the culprit fails', async () => {
    const queue = await aws.newQueue();
    aws.script(queue.name, ({ body }) =>
      body.includes('long') ? errors.sqs('BatchRequestTooLong') : undefined,
    );
    const { org, webhook, attempt } = await open(queue);
    await attempt([{ data: 'a' }, { data: 'long' }, { data: 'b' }]);
    await org.drained(webhook);
    expect((await org.deliveries(webhook)).map(({ status }) => status)).toEqual([
      'delivered',
      'failed',
      'delivered',
    ]);
    expect(sizesOfCalls(queue.name)).toEqual([3, 1, 1, 1]);
  });
});

describe('EventBridge', () => {
  test('a rule matches the type, and its target gets the envelope as the detail', async () => {
    const [bus, queue] = [await aws.newBus(), await aws.newQueue()];
    const rule = { Name: 'paid', EventBusName: bus.name };
    const EventPattern = JSON.stringify({ source: ['hookline'], 'detail-type': ['invoice.paid'] });
    const Arn = `arn:aws:sqs:${aws.moto.region}:${aws.moto.accountId}:${queue.name}`;
    await aws.moto.eventBridge.send(new PutRuleCommand({ ...rule, EventPattern }));
    await aws.moto.eventBridge.send(
      new PutTargetsCommand({ Rule: 'paid', EventBusName: bus.name, Targets: [{ Id: 'q', Arn }] }),
    );
    const { attempt } = await open(bus);
    const [paid] = await attempt([{ type: 'invoice.paid', data: { n: 1 } }, { data: {} }]);
    expect((await queue.receive()).map(({ Body }) => JSON.parse(Body).detail)).toMatchObject([
      { id: paid.eventId, data: { n: 1 } },
    ]);
  });

  test('what is no object, too large or of too long a type fails at once', async () => {
    const { attempt } = await open(await aws.newBus(), { format: 'raw' });
    const events = [
      { data: [1] },
      { data: { text: 'x'.repeat(1_000_000) } },
      { type: 't'.repeat(129), data: {} },
    ];
    expect((await attempt(events)).map(({ status, lastError }) => `${status}: ${lastError}`)).toEqual([
      expect.stringMatching(/^failed: .*not a JSON object/),
      expect.stringMatching(/^failed: .*too large/),
      expect.stringMatching(/^failed: .*128 characters/),
    ]);
  });

  test('nothing is put on a bus that does not exist, though AWS would answer 200', async () => {
    const eventBus = newName();
    aws.script(eventBus, (call) =>
      call.action === 'PutEvents' ? entryResults(call, () => undefined) : undefined,
    );
    const { attempt } = await open(changed(await aws.newBus(), { eventBus }));
    expect(await attempt([{ data: {} }])).toMatchObject([
      { status: 'pending', lastError: expect.stringContaining('bus does not exist') },
    ]);
  });

  test('a bus that has been deleted is noticed within ten seconds', async () => {
    const bus = await aws.newBus();
    const { attempt } = await open(bus);
    expect(await attempt([{ data: {} }])).toMatchObject([{ status: 'delivered' }]);
    aws.script(bus.name, ({ action }) =>
      action === 'PutEvents' ? undefined : errors.events('ResourceNotFoundException'),
    );
    hookline.clock.advance(10_000);
    expect(await attempt([{ data: {} }])).toMatchObject([
      { status: 'pending', lastError: expect.stringContaining('bus does not exist') },
    ]);
  });

  test('nothing is put on a bus that the credentials may not look up', async () => {
    const bus = await aws.newBus();
    aws.script(bus.name, ({ action }) =>
      action === 'PutEvents' ? undefined : errors.events('AccessDeniedException'),
    );
    expect(await (await open(bus)).attempt([{ data: {} }])).toMatchObject([
      { status: 'pending', lastError: expect.stringContaining('events:DescribeEventBus') },
    ]);
  });
});

describe.each([
  ['SQS', () => aws.newQueue(), 'RequestThrottled'],
  ['EventBridge', () => aws.newBus(), 'ThrottlingException'],
])('inside a 200 of %s', (_, create, throttled) => {
  async function attemptWith(code: string) {
    const resource = await create();
    aws.script(
      resource.name,
      (call) =>
        call.input.Entries && entryResults(call, (text) => (text.includes('"bad"') ? code : undefined)),
    );
    const opened = await open(resource);
    const deliveries = await opened.attempt([{ data: 'good' }, { data: 'bad' }, { data: 'good' }]);
    expect(deliveries).toMatchObject([
      { status: 'delivered' },
      { status: 'pending', lastError: expect.stringContaining(code) },
      { status: 'delivered' },
    ]);
    return (await hookline.db.collection('endpoints').findOne({ _id: opened.webhook.id })).health;
  }

  test('a failed entry is retried, and the call counts as a success', async () => {
    expect(await attemptWith('InternalFailure')).toBeUndefined();
  });

  test('a throttled entry slows the endpoint down, once for the call', async () => {
    expect(await attemptWith(throttled)).toMatchObject({ throttle: 8, failures: 1 });
  });

  test('an answer that names no entry delivers nothing', async () => {
    const resource = await create();
    aws.script(resource.name, () => ({ status: 200, body: '<html>Welcome</html>' }));
    expect(await (await open(resource)).errorOfTest()).toContain('without saying that it took the message');
  });
});

describe('S3, at a store that checks signatures', () => {
  async function newBucket(members = {}) {
    const bucket = newName();
    await minio.s3.send(new CreateBucketCommand({ Bucket: bucket }));
    async function objects() {
      const { Contents = [] } = await minio.s3.send(new ListObjectsV2Command({ Bucket: bucket }));
      return Promise.all(
        Contents.map(async ({ Key }) => {
          const { Body, Metadata, ContentType } = await minio.s3.send(
            new GetObjectCommand({ Bucket: bucket, Key }),
          );
          return { key: Key, text: await Body.transformToString(), headers: Metadata, type: ContentType };
        }),
      );
    }
    return {
      objects,
      destination: { s3: { endpoint: minio.url, bucket, credentials: minio.credentials, ...members } },
    };
  }

  test('an object is named for its day and id, under a prefix of any text, and a replay writes it again', async () => {
    const bucket = await newBucket({ prefix: "/évents (all)/a+b c&d=%41?#'/" });
    const { org, webhook, path, attempt } = await open(bucket);
    const [{ eventId: id }] = await attempt([{ data: { n: 1 }, timestamp: '2026-02-03T23:59:59Z' }]);
    await org.ok('POST', `${path}/replay`, { eventId: id });
    await org.drained(webhook);
    const objects = await bucket.objects();
    expect(objects).toMatchObject([
      { key: `évents (all)/a+b c&d=%41?#'/2026/02/03/${id}.json`, type: 'application/json' },
    ]);
    expectSigned({ id, ...objects[0] }, webhook.secret);
  });

  test('a batch is JSON Lines, even of data that has line breaks', async () => {
    const bucket = await newBucket();
    const { org, webhook } = await open(bucket, { batch: { maxEvents: 2, maxWaitMs: 60_000 } });
    await org.ok(
      'POST',
      '/v1/events/batch',
      '{"events":[{"type":"a","data":{\r\n"s":"x\\ny"\n}},{"type":"a","data":2}]}',
    );
    await org.drained(webhook);
    const [object] = await bucket.objects();
    expect(object.text.split('\n').map((line) => line && JSON.parse(line).data)).toEqual([
      { s: 'x\ny' },
      2,
      '',
    ]);
    const { attempts } = await org.ok('GET', `/v1/deliveries/${(await org.deliveries(webhook))[0].id}`);
    expect(object.key.endsWith(`/${attempts[0].batchId}.json`)).toBe(true);
    expectSigned({ id: attempts[0].batchId, ...object }, webhook.secret);
  });

  test.each([
    [
      { credentials: { ...minio.credentials, secretAccessKey: 'wrong' } },
      'secret access key is probably wrong',
    ],
    [{ credentials: { ...minio.credentials, accessKeyId: 'AKIAWRONG' } }, 'does not know the access key'],
    [{ bucket: 'no-such-bucket' }, 'The bucket does not exist'],
    [{ region: 'eu-west-1' }, 'The bucket is in another region'],
  ])('%j has words of its own', async (members, words) => {
    expect(await (await open(await newBucket(members))).errorOfTest()).toContain(words);
  });
});

describe.each([
  [
    'sqs',
    () => aws.newQueue(),
    'sqs:SendMessage',
    { queueUrl: aws.queueUrlOf('none') },
    'The queue does not exist',
  ],
  ['events', () => aws.newBus(), 'events:PutEvents', { eventBus: 'none' }, 'The event bus does not exist'],
  ['s3', () => aws.newBucket(), 's3:PutObject', { bucket: 'none' }, 'The bucket does not exist'],
])('%s', (service, create, permission, missing, missingWords) => {
  test("wrong credentials, a missing resource and a missing permission have their own words, and none of AWS's", async () => {
    const resource = await create();
    const errorWith = async (members) => (await open(changed(resource, members))).errorOfTest();
    const { credentials } = aws.moto;
    expect(await errorWith({ credentials: { ...credentials, accessKeyId: 'AKIAWRONG' } })).toContain(
      'does not know the access key',
    );
    expect(await errorWith({ credentials: { ...credentials, secretAccessKey: 'wrong' } })).toContain(
      'secret access key is probably wrong',
    );
    expect(await errorWith(missing)).toContain(missingWords);
    aws.script(resource.name, () =>
      errors[service](service === 's3' ? 'AccessDenied' : 'AccessDeniedException', 403),
    );
    expect(await errorWith({})).toMatch(new RegExp(`^\\w+ denied access. Allow ${permission} (?!.*Words)`));
  });
});

describe('a role', () => {
  async function openWithRole(takes: (given: string | undefined, own: string) => boolean) {
    const [queue, roleArn] = [await aws.newQueue(), `arn:aws:iam::123456789012:role/${newName()}`];
    const { destination } = changed(queue, { credentials: { roleArn } });
    const opened = await open({ destination });
    const { externalId } = await opened.org.ok('GET', '/v1/caller');
    aws.trust(roleArn, (given) => takes(given, externalId));
    return { ...opened, queue, roleArn, destination, externalId };
  }
  const strictly = (given, own) => given === own;

  test("is assumed once for each endpoint and session, and Hookline's own key signs nothing else", async () => {
    const { org, queue, roleArn, destination, externalId, attempt } = await openWithRole(strictly);
    const second = await org.register({}, { destination });
    const sessions = () => aws.callsTo(roleArn).filter(({ input }) => input.ExternalId === externalId);
    for (const data of [1, 2])
      expect(await attempt([{ data }, { data }])).toMatchObject([
        { status: 'delivered' },
        { status: 'delivered' },
      ]);
    await org.drained(second);
    expect(sessions().map(({ accessKeyId }) => accessKeyId)).toEqual(
      times(2, () => process.env.AWS_ACCESS_KEY_ID),
    );
    const keyIds = new Set(aws.callsTo(queue.name).map(({ accessKeyId }) => accessKeyId));
    expect(keyIds.size).toBe(2);
    expect(keyIds).not.toContain(process.env.AWS_ACCESS_KEY_ID);
    expect(
      new Set(aws.callsTo(queue.name).map(({ connection, accessKeyId }) => `${connection} ${accessKeyId}`))
        .size,
    ).toBe(new Set(aws.callsTo(queue.name).map(({ connection }) => connection)).size);

    hookline.clock.advance(14 * MINUTE);
    await attempt([{ data: 3 }]);
    await org.drained(second);
    expect(sessions()).toHaveLength(4);
  });

  test('serves no other org, which is told its own external id', async () => {
    const { queue, destination } = await openWithRole(strictly);
    const other = await open({ destination });
    const { externalId } = await other.org.ok('GET', '/v1/caller');
    expect(await other.errorOfTest()).toContain(`trust the sender with the external id ${externalId}`);
    expect(aws.callsTo(queue.name)).toEqual([]);
  });

  test.each([
    ['none', (given, own) => given === own || given === undefined],
    ['any', (given) => given !== undefined],
  ])('that takes %s as its external id is refused', async (_, takes) => {
    const { queue, errorOfTest } = await openWithRole(takes);
    expect(await errorOfTest()).toContain('can be assumed without your external id');
    expect(aws.callsTo(queue.name)).toEqual([]);
  });

  test('is not used while STS leaves open whether it asks for the external id', async () => {
    const { queue, roleArn, externalId, errorOfTest } = await openWithRole(strictly);
    aws.script(roleArn, ({ input }) =>
      input.ExternalId === externalId ? undefined : errors.sts('Throttling'),
    );
    expect(await errorOfTest()).toContain("the sender's own call to assume the role (Throttling)");
    expect(aws.callsTo(queue.name)).toEqual([]);
  });
});
