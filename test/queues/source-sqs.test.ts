import { randomUUID } from 'node:crypto';
import { CreateQueueCommand, GetQueueAttributesCommand, SendMessageCommand } from '@aws-sdk/client-sqs';
import { beforeAll, expect, test } from '@jest/globals';
import { blocksOf, read } from '../examples/pages.js';
import { eventsOf, eventually, numbersOf, range, useRelays } from '../relay/rig.js';
import { startMoto, type Moto } from '../support/moto.js';
import { deferred } from '../support/until.js';
import { drained, messagesOf, queueCommands, testQueueSource } from './source-cases.js';
import { correctedMoto, sqsRefusal, startSqsGuard, type Judge } from './source-sqs-guard.js';

const relays = useRelays();
const { hookline, closeLater, through } = relays;
const { run, relayFrom, listSetAside } = queueCommands(relays);

let moto: Moto;
let forward: ReturnType<typeof correctedMoto>;
let unguardedUrl: string;
beforeAll(async () => {
  moto = await startMoto();
  closeLater({ close: moto.stop });
  forward = correctedMoto(moto.url);
  unguardedUrl = closeLater(await startSqsGuard(forward, () => undefined)).url;
});

async function newQueue({ name = randomUUID() as string, isFifo = true, sizes = [] as number[] } = {}) {
  async function create(base: string, size?: number) {
    const Attributes = {
      ...(isFifo && { FifoQueue: 'true' }),
      ...(size && { MaximumMessageSize: String(size) }),
    };
    const QueueName = isFifo ? `${base}.fifo` : base;
    return (await moto.sqs.send(new CreateQueueCommand({ QueueName, Attributes }))).QueueUrl!;
  }
  const [QueueUrl, setAside] = [await create(name, sizes[0]), await create(`${name}-set-aside`, sizes[1])];
  async function counts() {
    const { Attributes } = await moto.sqs.send(
      new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }),
    );
    return [
      Number(Attributes!.ApproximateNumberOfMessages),
      Number(Attributes!.ApproximateNumberOfMessagesNotVisible),
    ];
  }
  return {
    uri: QueueUrl.replace(moto.url, unguardedUrl),
    args: ['--set-aside-to', setAside.replace(moto.url, unguardedUrl)],
    env: moto.env,
    async send(bodies: (string | Buffer)[]) {
      for (const body of bodies) {
        const fifo = isFifo && { MessageGroupId: 'all', MessageDeduplicationId: randomUUID() };
        await moto.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: String(body), ...fifo }));
      }
    },
    count: async () => (await counts()).reduce((sum, each) => sum + each),
    countWaiting: async () => (await counts())[0],
  };
}

/** Has `judge` see the calls of whatever is run on the queue that this returns. */
async function guarded(queue: Awaited<ReturnType<typeof newQueue>>, judge: Judge) {
  const { url } = closeLater(await startSqsGuard(forward, judge));
  const moved = (text: string) => text.replace(unguardedUrl, url);
  return { ...queue, uri: moved(queue.uri), args: queue.args.map(moved) };
}

const DENIED = sqsRefusal('AccessDeniedException', 'AccessDenied');

testQueueSource(relays, newQueue);

test.concurrent(
  "works with the manual's policy, needs all of it, and keeps what it holds hidden",
  async () => {
    const { Statement } = JSON.parse(blocksOf(read('docs/queue-sources.md'), 'json')[1]);
    const allowed = Statement.flatMap(({ Action, Resource }) =>
      Action.map((action) => `${action} ${Resource.split(':').at(-1)}`),
    );
    const exchanged = allowed.map((each) =>
      each.endsWith('events') ? `${each}-set-aside` : each.replace('-set-aside', ''),
    );
    const [queue, org] = await Promise.all([newQueue({ name: 'events', isFifo: false }), hookline.newOrg()]);
    const [byRelay, byCommands] = [new Set<string>(), new Set<string>()];
    const noting = (used: Set<string>) =>
      guarded(queue, ({ action, queue: name }) => void used.add(`${action} ${name}`));

    await queue.send([...messagesOf(org, range(25)), 'wrong', 'also wrong']);
    const open = deferred();
    const waiting = await through((batch, forward) => open.promise.then(() => forward(batch)));
    const relay = await relayFrom(await noting(byRelay), waiting);
    await eventually(() => byRelay.has('sqs:ChangeMessageVisibility events'));
    expect(await queue.countWaiting()).toBe(0);
    open.resolve();
    await drained(queue);
    expect((await numbersOf(org)).sort((a, b) => a - b)).toEqual(range(25));
    await relay.kill();

    const forCommands = await noting(byCommands);
    const [{ id }] = await listSetAside(forCommands);
    expect(await run(forCommands, 'requeue', id)).toEqual({ code: 0, output: 'Queued 1 message again.\n' });
    expect(byRelay).toEqual(new Set(allowed));
    expect(exchanged).toEqual(expect.arrayContaining([...byCommands]));
  },
);

test.concurrent('loses and doubles nothing when a copy or a delete fails, even inside a 200', async () => {
  const [queue, org] = await Promise.all([newQueue({ isFifo: false }), hookline.newOrg()]);
  const laterOrg = `later-${org.orgId}`;
  await queue.send([...messagesOf(org, [0]), ...messagesOf({ orgId: laterOrg }, [1])]);
  let [mayCopy, copies, failedDeletes] = [false, 0, 0];
  const failing = await guarded(queue, ({ action, input }) => {
    if (action === 'sqs:SendMessage') return mayCopy ? void copies++ : DENIED;
    if (action !== 'sqs:DeleteMessage' || !mayCopy) return undefined;
    const Failed = input.Entries!.map(({ Id }) => ({ Id, SenderFault: false, Code: 'InternalError' }));
    failedDeletes++;
    return { status: 200, body: { Successful: [], Failed } };
  });
  const relay = await relayFrom(failing);
  await relay.logs('lacks the permission sqs:SendMessage for the queue');
  await drained(queue, 1);
  mayCopy = true;
  await eventually(() => failedDeletes >= 2);
  expect([copies, await queue.count()]).toEqual([1, 1]);
  await relay.kill();

  // The next relay cannot know of the first copy.
  const next = await relayFrom(queue);
  await drained(queue);
  const [first, second, ...rest] = await listSetAside(queue);
  expect([second.id, rest]).toEqual([first.id, []]);
  const later = await hookline.newOrg(laterOrg);
  expect(await run(queue, 'requeue', first.id)).toEqual({ code: 0, output: 'Queued 1 message again.\n' });
  await drained(queue);
  expect(await eventsOf(later)).toMatchObject([{ data: 1, idempotencyKey: first.id }]);
  expect([await numbersOf(org), await listSetAside(queue)]).toEqual([[0], []]);
  await next.kill();
});

test.concurrent('sets aside a message that leaves no room for its reason', async () => {
  const queue = await newQueue({ isFifo: false, sizes: [1024, 1024] });
  await queue.send(['x'.repeat(950)]);
  const relay = await relayFrom(queue);
  await drained(queue);
  const [{ id, reason }] = await listSetAside(queue);
  expect(reason).toBe('No reason came with the message');
  expect(relay.output()).toContain(id);
  await relay.kill();
});

test.concurrent(
  'names wrong or absent credentials, a missing queue or permission, and too small a queue',
  async () => {
    const queue = await newQueue({ isFifo: false });
    const none = { AWS_SHARED_CREDENTIALS_FILE: '/dev/null', AWS_CONFIG_FILE: '/dev/null' };
    const refusals: [object, string][] = [
      [
        await guarded(queue, () => sqsRefusal('UnrecognizedClientException', 'InvalidClientTokenId')),
        'credentials, which are wrong',
      ],
      [
        await guarded(queue, () => sqsRefusal('InvalidSignatureException', 'SignatureDoesNotMatch')),
        'credentials, which are wrong',
      ],
      [{ env: { ...moto.env, ...none, AWS_ACCESS_KEY_ID: '' } }, 'The relay has no AWS credentials'],
      [{ env: { ...moto.env, ...none, AWS_REGION: '' } }, 'set AWS_REGION'],
      [{ uri: `${queue.uri}-none` }, '-none" in that account and region'],
    ];
    for (const [change, words] of refusals)
      expect(await run({ ...queue, ...change }, 'set-aside')).toEqual({
        code: 1,
        output: expect.stringContaining(words),
      });

    const unready: [typeof queue, string][] = [
      [
        await guarded(queue, ({ action }) => (action === 'sqs:ReceiveMessage' ? DENIED : undefined)),
        'lacks the permission sqs:ReceiveMessage',
      ],
      [await newQueue({ sizes: [2048, 1024] }), 'raise its MaximumMessageSize to 2048'],
    ];
    for (const [source, words] of unready) {
      const relay = await relayFrom(source);
      await relay.logs(words);
      expect([await relay.status('/readyz'), await relay.stop()]).toEqual([503, 0]);
      expect(relay.output()).not.toContain(moto.credentials.secretAccessKey);
    }
  },
);
