import { rawJson, type NewEvent } from '../../../clients/typescript/src/index.js';
import { objectMembers } from '../../rules/json-text.js';
import { time } from './values.js';

const fieldNames = ['type', 'data', 'timestamp', 'idempotencyKey', 'tags', 'orgId'];

/** Reads valid JSON text in the form of the body of `POST /v1/events`. The data stays text. */
export function readEvent(text: string): NewEvent {
  const members = objectMembers(text);
  if (!members) throw new Error('An event is an object such as {"type":"invoice.paid","data":{}}');
  const fields = new Map<string, string>();
  for (const [name, value] of members) {
    if (!fieldNames.includes(name)) {
      throw new Error(
        `An event has no field ${JSON.stringify(name.slice(0, 50))}, only ${fieldNames.join(', ')}`,
      );
    }
    if (fields.has(name)) throw new Error(`"${name}" is given twice`);
    fields.set(name, value);
  }

  function textOf(name: string): string | undefined {
    const value: unknown = JSON.parse(fields.get(name) ?? 'null');
    if (value !== null && typeof value !== 'string') throw new Error(`"${name}" must be a string`);
    return value ?? undefined;
  }

  const [type, data, timestamp] = [textOf('type'), fields.get('data'), textOf('timestamp')];
  if (type === undefined) throw new Error('"type" is missing');
  if (data === undefined) throw new Error('"data" is missing');
  return {
    type,
    data: rawJson(data),
    timestamp: timestamp === undefined ? undefined : readTimestamp(timestamp),
    idempotencyKey: textOf('idempotencyKey'),
    tags: readTags(JSON.parse(fields.get('tags') ?? 'null') ?? []),
    orgId: textOf('orgId'),
  };
}

function readTags(value: unknown): string[] {
  if (Array.isArray(value) && value.every((tag) => typeof tag === 'string')) return value;
  throw new Error('"tags" must be a list of strings, such as ["order:1234"]');
}

function readTimestamp(text: string): Date {
  try {
    return time(text);
  } catch (error) {
    throw new Error(`"timestamp": ${(error as Error).message}`, { cause: error });
  }
}
