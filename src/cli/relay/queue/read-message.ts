import { createHash } from 'node:crypto';
import { HooklineError } from '../../../../clients/typescript/src/index.js';
import { MAX_DATA_BYTES } from '../../../rules/delivery/envelope.js';
import { checkJson, objectMembers } from '../../../rules/json/json-text.js';
import { wrong } from '../read-row.js';
import type { Row } from '../source.js';
import type { Message } from './queue.js';

/** Far more than an emit's other fields can add to its data. A larger message is not worth parsing. */
const MAX_MESSAGE_BYTES = 2 * MAX_DATA_BYTES;
const MAX_NAME_LENGTH = 255;
/** Producers often have a whole number for these, which stands for its digits. */
const IDS = ['orgId', 'idempotencyKey', 'orderingKey'];

/** It drops a byte order mark, as .NET and PowerShell write it. */
const utf8 = new TextDecoder('utf-8', { fatal: true });

function decode(body: Buffer): string {
  if (body.length > MAX_MESSAGE_BYTES)
    throw new HooklineError(
      'too_large',
      `The message has ${body.length} bytes, and data must be at most 1 MiB`,
    );
  try {
    return utf8.decode(body);
  } catch {
    throw wrong('The message is not UTF-8 text. It must be neither compressed nor in another encoding.');
  }
}

/** `data` stays the text that was written. */
function fieldsOf(body: Buffer): Record<string, unknown> {
  const text = decode(body);
  const problem = checkJson(text, Infinity);
  if (problem) throw wrong(problem);
  const members = objectMembers(text);
  if (!members) throw wrong('The message must be one JSON object, with orgId, type and data');

  const fields = new Map<string, unknown>();
  for (const [name, source] of members) {
    if (fields.has(name)) throw wrong(`The message has ${JSON.stringify(name.slice(0, 50))} twice`);
    const staysText = name === 'data' || (IDS.includes(name) && /^-?\d+$/.test(source));
    fields.set(name, staysText ? source : JSON.parse(source));
  }
  if (fields.has('TopicArn'))
    throw wrong("The message is in SNS's envelope: turn on raw message delivery for the subscription");
  return Object.fromEntries(fields);
}

const nameIn = (value: unknown) => (typeof value === 'string' ? value.slice(0, MAX_NAME_LENGTH) : '');

/** Never throws: a message that cannot be read becomes a row with a `problem`. */
export function readMessage(message: Message): Row {
  let fields: Record<string, unknown> = {};
  let problem: HooklineError | undefined;
  try {
    fields = fieldsOf(message.body);
    if ((fields.idempotencyKey ?? '') === '') fields.idempotencyKey = message.id;
    if (fields.idempotencyKey === undefined)
      throw wrong(
        'The message has neither an idempotencyKey nor a message id in text, so it could be emitted twice',
      );
  } catch (error) {
    if (!(error instanceof HooklineError)) throw error;
    problem = error;
  }
  const label =
    message.id ??
    (nameIn(fields.idempotencyKey) || createHash('sha256').update(message.body).digest('hex').slice(0, 16));
  return { id: message, label, org: nameIn(fields.orgId), fields, problem };
}
