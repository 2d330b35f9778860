import { randomUUID } from 'node:crypto';
import { CreateEventBusCommand } from '@aws-sdk/client-eventbridge';
import { CreateBucketCommand } from '@aws-sdk/client-s3';
import { CreateQueueCommand, ReceiveMessageCommand, DeleteMessageCommand } from '@aws-sdk/client-sqs';
import { startMoto } from '../support/moto.js';
import { startAwsStandIn } from './aws-stand-in.js';

export const ALL_KINDS = 'sqs,event_bridge,s3,rabbitmq';

export const newName = () => `test-${randomUUID()}`;

/** moto behind the stand-in. Each `new…` makes a resource, and gives its name and the option `destination` for it. */
export async function startAws() {
  const moto = await startMoto();
  const standIn = await startAwsStandIn(moto);
  const { region, accountId, credentials } = moto;
  const queueUrlOf = (name: string) => `https://sqs.${region}.amazonaws.com/${accountId}/${name}`;
  return {
    ...standIn,
    moto,
    queueUrlOf,
    harness: {
      allow: [standIn.url],
      env: { HOOKLINE_DESTINATION_KINDS: ALL_KINDS, AWS_ENDPOINT_URL: standIn.url },
    },

    async newQueue({ isFifo = false } = {}) {
      const name = newName() + (isFifo ? '.fifo' : '');
      const Attributes = isFifo ? { FifoQueue: 'true' } : {};
      const { QueueUrl } = await moto.sqs.send(new CreateQueueCommand({ QueueName: name, Attributes }));
      /** Takes all that is on the queue. */
      async function receive() {
        const all = {
          QueueUrl,
          MaxNumberOfMessages: 10,
          MessageAttributeNames: ['All'],
          MessageSystemAttributeNames: ['All'],
        };
        const { Messages = [] } = await moto.sqs.send(new ReceiveMessageCommand(all));
        for (const { ReceiptHandle } of Messages)
          await moto.sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
        return Messages.length === 0 ? [] : [...Messages, ...(await receive())];
      }
      return { name, receive, destination: { sqs: { queueUrl: queueUrlOf(name), credentials } } };
    },

    async newBus() {
      const name = newName();
      await moto.eventBridge.send(new CreateEventBusCommand({ Name: name }));
      return { name, destination: { eventBridge: { region, eventBus: name, credentials } } };
    },

    async newBucket() {
      const name = newName();
      await moto.s3.send(new CreateBucketCommand({ Bucket: name }));
      return { name, destination: { s3: { region, bucket: name, credentials } } };
    },

    stop: () => Promise.all([standIn.close(), moto.stop()]),
  };
}

export const headersOfAttributes = (attributes: Record<string, { StringValue: string }>) =>
  Object.fromEntries(Object.entries(attributes).map(([name, { StringValue }]) => [name, StringValue]));
