import { createHash } from 'node:crypto';
import type { Sender } from '../../egress/http/sender.js';
import { awsService } from '../aws/aws-service.js';
import { readCode, type CallAws } from '../aws/call.js';
import { sendEntries, type EntryService } from '../aws/entries.js';
import type { Wording } from '../aws/errors.js';
import { originOf } from '../aws/options.js';
import type { Message } from '../destination.js';
import type { Outgoing, Service, ServiceContext } from '../service-kind.js';
import { regionOf, type SqsOptions } from './kind.js';

const MAX_BYTES = 2 ** 20;
const MAX_ATTRIBUTES = 10;
/** SQS takes the characters of XML alone. */
const FORBIDDEN_CHARACTER = /[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u;

const NO_QUEUE = 'The queue does not exist, or the credentials may not see it. Check its URL and its policy';

const WORDING: Wording = {
  service: 'SQS',
  permission: 'sqs:SendMessage on the queue',
  advice: { QueueDoesNotExist: NO_QUEUE, 'AWS.SimpleQueueService.NonExistentQueue': NO_QUEUE },
  aboutMessage: {
    InvalidMessageContents: 'The message has a character that SQS does not take',
    BatchRequestTooLong: 'The message is too large for SQS',
    InvalidParameterValue:
      "The message is larger than the queue's maximum size, or has an attribute that SQS does not take",
  },
};

interface Result {
  Successful?: { Id: string }[];
  Failed?: { Id: string; Code?: string }[];
}

/** A retry has the id of the attempt before it, so SQS drops it if that one arrived. A replay begins another series. */
function fifoFieldsOf({ endpoint, head, orderingKey, attempt }: Message) {
  const ofKey = orderingKey && createHash('sha256').update(orderingKey).digest('hex');
  return {
    MessageGroupId: endpoint.ordered ? endpoint._id : (ofKey ?? head.id),
    MessageDeduplicationId: attempt ? `${attempt.deliveryId}.${attempt.series}` : head.id,
  };
}

function entryOf({ message, headers, body }: Outgoing, isFifo: boolean) {
  const text = body.toString();
  // SQS refuses an attribute with an empty value.
  const attributes = Object.entries(headers).filter(([, value]) => value !== '');
  if (text === '') return { problem: 'The message is empty, which SQS does not take' };
  if (FORBIDDEN_CHARACTER.test(text))
    return { problem: WORDING.aboutMessage.InvalidMessageContents as string };
  if (attributes.length > MAX_ATTRIBUTES)
    return {
      problem: `With its transform's headers the message has ${attributes.length} attributes, and SQS takes ${MAX_ATTRIBUTES}`,
    };
  const entry = {
    MessageBody: text,
    MessageAttributes: Object.fromEntries(
      attributes.map(([name, StringValue]) => [name, { DataType: 'String', StringValue }]),
    ),
    ...(isFifo && fifoFieldsOf(message)),
  };
  const attributeBytes = attributes.map(([name, value]) => Buffer.byteLength(`${name}String${value}`));
  return { entry, bytes: attributeBytes.reduce((sum, bytes) => sum + bytes, body.length) };
}

export function createService(context: ServiceContext, sender: Sender): Service<SqsOptions> {
  function locate(options: SqsOptions) {
    const region = regionOf(options);
    return { region, origin: context.policy.awsEndpoints.SQS ?? originOf('sqs', region) };
  }

  function queueAt(options: SqsOptions, call: CallAws): EntryService<object> {
    const { region, origin } = locate(options);
    const { queueUrl: QueueUrl } = options;
    const headers = {
      'content-type': 'application/x-amz-json-1.0',
      'x-amz-target': 'AmazonSQS.SendMessageBatch',
    };
    return {
      wording: WORDING,
      maxBytes: MAX_BYTES,
      entryOf: (message) => entryOf(message, QueueUrl.endsWith('.fifo')),
      call(entries) {
        const Entries = entries.map((entry, place) => ({ Id: String(place), ...entry }));
        const body = Buffer.from(JSON.stringify({ QueueUrl, Entries }));
        return call({ service: 'sqs', region, url: `${origin}/`, headers, body });
      },
      resultAt(result, place) {
        const { Successful, Failed } = (result ?? {}) as Result;
        const failure = Failed?.find(({ Id }) => Id === String(place));
        if (failure) return { code: readCode(failure.Code) };
        return Successful?.some(({ Id }) => Id === String(place)) ? 'taken' : undefined;
      },
    };
  }

  return awsService(context, sender, {
    locate,
    open: ({ options }, call) => Promise.resolve((messages) => sendEntries(queueAt(options, call), messages)),
  });
}
