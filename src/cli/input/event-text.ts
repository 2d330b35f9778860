import { rawJson, type NewEvent } from '../../../clients/typescript/src/index.js';
import { EMIT_FIELDS } from '../../rules/emit-fields.js';
import { objectMembers } from '../../rules/json/json-text.js';
import { time } from './values.js';

/** Reads valid JSON text in the form of the body of `POST /v1/events`. The data stays text. */
export function readEvent(text: string): NewEvent {
  const members = objectMembers(text);
  if (!members) throw new Error('An event is an object such as {"type":"invoice.paid","data":{}}');
  const fields = new Map<string, string>();
  for (const [name, value] of members) {
    if (!EMIT_FIELDS.includes(name)) {
      throw new Error(
        `An event has no field ${JSON.stringify(name.slice(0, 50))}, only ${EMIT_FIELDS.join(', ')}`,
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

  function listOf(name: string, example: string): string[] {
    const value: unknown = JSON.parse(fields.get(name) ?? 'null') ?? [];
    if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
    throw new Error(`"${name}" must be a list of strings, such as ["${example}"]`);
  }

  function timeOf(name: string): Date | undefined {
    const text = textOf(name);
    try {
      return text === undefined ? undefined : time(text);
    } catch (error) {
      throw new Error(`"${name}": ${(error as Error).message}`, { cause: error });
    }
  }

  const [type, data] = [textOf('type'), fields.get('data')];
  if (type === undefined) throw new Error('"type" is missing');
  if (data === undefined) throw new Error('"data" is missing');
  return {
    type,
    data: rawJson(data),
    timestamp: timeOf('timestamp'),
    idempotencyKey: textOf('idempotencyKey'),
    tags: listOf('tags', 'order:1234'),
    channels: listOf('channels', 'eu'),
    deliverAt: timeOf('deliverAt'),
    orderingKey: textOf('orderingKey'),
    orgId: textOf('orgId'),
  };
}
