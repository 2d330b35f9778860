import type { Message as AwsMessage } from '@aws-sdk/client-sqs';
import type { Message } from '../queue/queue.js';

/** SQS gives every copy an id of its own, so a copy carries the first id, and the group that it came from. */
export const ORIGIN_NAMES = { id: 'hookline-message-id', group: 'hookline-message-group' };

export interface SqsMessage extends Message {
  id: string;
  /** The id of this copy. */
  sqsId: string;
  group: string | undefined;
  /** That of the latest delivery. */
  receipt: string;
  attribute: (name: string) => string | undefined;
}

export function toMessage({
  MessageId,
  ReceiptHandle,
  Body,
  Attributes,
  MessageAttributes,
}: AwsMessage): SqsMessage {
  const attribute = (name: string) => MessageAttributes?.[name]?.StringValue;
  const sqsId = MessageId as string;
  return {
    body: Buffer.from(Body ?? ''),
    id: attribute(ORIGIN_NAMES.id) ?? sqsId,
    sentAt: Attributes?.SentTimestamp ? new Date(Number(Attributes.SentTimestamp)) : undefined,
    sqsId,
    group: attribute(ORIGIN_NAMES.group) ?? Attributes?.MessageGroupId,
    receipt: ReceiptHandle as string,
    attribute,
  };
}
