import { SQS, type BatchResultErrorEntry, type QueueAttributeName } from '@aws-sdk/client-sqs';
import { chunksOf } from '../../../support/chunks.js';
import { CONNECT_TIMEOUT_MS, QUERY_TIMEOUT_MS } from '../source.js';
import { sqsError } from './errors.js';
import { toMessage, type SqsMessage } from './message.js';
import type { QueueUrl } from './queue-url.js';

const BATCH_SIZE = 10;
/** Such an entry's message is gone, or will be delivered again. */
const STALE_RECEIPT = /ReceiptHandleIsInvalid|MessageNotInflight|InvalidParameterValue/;

/** It finds its credentials where any program of AWS's SDK does, and calls the queue's own host. */
export function createClient({ origin, region }: QueueUrl): SQS {
  // The SDK is pinned to a version that runs on Node 20, and its warning about later ones would break up the log's JSON.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const requestHandler = {
    connectionTimeout: CONNECT_TIMEOUT_MS,
    requestTimeout: QUERY_TIMEOUT_MS,
    throwOnRequestTimeout: true,
    // The time to connect includes the wait for a free socket.
    httpAgent: { maxSockets: Infinity },
    httpsAgent: { maxSockets: Infinity },
  };
  return new SQS({ endpoint: origin, region, requestHandler });
}

/** The calls to one queue. */
export class QueueCalls {
  private readonly queue: { QueueUrl: string };

  constructor(
    private readonly sqs: SQS,
    readonly url: QueueUrl,
  ) {
    this.queue = { QueueUrl: url.url };
  }

  async number(name: QueueAttributeName): Promise<number> {
    const call = this.sqs.getQueueAttributes({ ...this.queue, AttributeNames: [name] });
    return Number((await this.explained('GetQueueAttributes', call)).Attributes?.[name]);
  }

  async receive(waitSeconds: number, hideSeconds: number, abortSignal?: AbortSignal): Promise<SqsMessage[]> {
    const call = this.sqs.receiveMessage(
      {
        ...this.queue,
        MaxNumberOfMessages: BATCH_SIZE,
        WaitTimeSeconds: waitSeconds,
        VisibilityTimeout: hideSeconds,
        MessageSystemAttributeNames: ['SentTimestamp', 'MessageGroupId'],
        MessageAttributeNames: ['All'],
      },
      { abortSignal },
    );
    return ((await this.explained('ReceiveMessage', call)).Messages ?? []).map(toMessage);
  }

  async send(
    body: Buffer,
    attributes: Record<string, string>,
    fifo: { group: string; once: string },
  ): Promise<void> {
    const entries = Object.entries(attributes).map(
      ([name, text]) => [name, { DataType: 'String', StringValue: text }] as const,
    );
    const call = this.sqs.sendMessage({
      ...this.queue,
      MessageBody: body.toString(),
      MessageAttributes: Object.fromEntries(entries),
      ...(this.url.isFifo && { MessageGroupId: fifo.group, MessageDeduplicationId: fifo.once }),
    });
    await this.explained('SendMessage', call);
  }

  delete(messages: Pick<SqsMessage, 'receipt'>[]): Promise<void> {
    return this.inBatches('DeleteMessage', messages, (Entries) =>
      this.sqs.deleteMessageBatch({ ...this.queue, Entries }),
    );
  }

  /** 0 gives them back to the queue. */
  hide(messages: Pick<SqsMessage, 'receipt'>[], seconds: number): Promise<void> {
    return this.inBatches('ChangeMessageVisibility', messages, (entries) =>
      this.sqs.changeMessageVisibilityBatch({
        ...this.queue,
        Entries: entries.map((entry) => ({ ...entry, VisibilityTimeout: seconds })),
      }),
    );
  }

  private async inBatches(
    action: string,
    messages: Pick<SqsMessage, 'receipt'>[],
    call: (entries: { Id: string; ReceiptHandle: string }[]) => Promise<{ Failed?: BatchResultErrorEntry[] }>,
  ): Promise<void> {
    const batches = chunksOf(messages, BATCH_SIZE).map(async (batch) => {
      const entries = batch.map(({ receipt }, index) => ({ Id: String(index), ReceiptHandle: receipt }));
      const { Failed = [] } = await this.explained(action, call(entries));
      const failed = Failed.find(({ Code }) => !STALE_RECEIPT.test(Code ?? ''));
      if (failed) throw new Error(`SQS failed at ${action} for the queue "${this.url.name}": ${failed.Code}`);
    });
    await Promise.all(batches);
  }

  private explained<Answer>(action: string, call: Promise<Answer>): Promise<Answer> {
    return call.catch((error: unknown) => {
      throw sqsError(this.url, action, error);
    });
  }
}
