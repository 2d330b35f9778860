import { HooklineError, rawJson, type NewEvent } from '../../../clients/typescript/src/index.js';
import { MAX_DATA_BYTES } from '../../rules/delivery/envelope.js';
import { EMIT_FIELDS } from '../../rules/emit-fields.js';
import { parseTime } from '../../rules/time.js';
import type { Row } from './source.js';

export const wrong = (message: string) => new HooklineError('validation_failed', message);

function kindOf(value: unknown): string {
  if (Array.isArray(value)) return 'an array';
  if (value instanceof Date) return 'a date';
  if (typeof value !== 'object') return `a ${typeof value}`;
  const { _bsontype } = value as { _bsontype?: string };
  return _bsontype ? `a BSON ${_bsontype}` : 'a document';
}

function text(name: string, value: unknown, wanted = 'text'): string {
  if (value === undefined || value === null) throw wrong(`${name} is missing`);
  if (typeof value !== 'string') throw wrong(`${name} must be ${wanted}, not ${kindOf(value)}`);
  if (value === '') throw wrong(`${name} is empty`);
  return value;
}

/** Django writes an empty text for a field that it was not given. */
const optionalText = (name: string, value: unknown) => ((value ?? '') === '' ? undefined : text(name, value));

function texts(name: string, value: unknown): string[] | undefined {
  if (value === undefined || value === null) return undefined;
  if (!Array.isArray(value)) throw wrong(`${name} must be an array of texts, not ${kindOf(value)}`);
  return value.map((item, index) => text(`${name}[${index}]`, item));
}

function time(name: string, value: unknown): Date | undefined {
  if (value === undefined || value === null) return undefined;
  const parsed = value instanceof Date ? value : parseTime(text(name, value, 'a date or ISO 8601 text'));
  if (typeof parsed !== 'string') return parsed;
  throw wrong(`${name} must be a time with its zone, such as 2026-03-01T09:30:00Z`);
}

export interface Draft {
  row: Row;
  event: NewEvent;
  /** No less than the event takes in a batch. */
  bytes: number;
}

/** Throws a `HooklineError` for a row that has not the shape of an emit. Hookline judges the values. */
export function readRow(row: Row): Draft {
  const { fields, problem } = row;
  if (problem) throw problem;
  const unknown = Object.keys(fields).find((name) => !EMIT_FIELDS.includes(name));
  if (unknown !== undefined)
    throw wrong(
      `An emit has no field ${JSON.stringify(unknown.slice(0, 50))}, only ${EMIT_FIELDS.join(', ')}`,
    );

  const data = text('data', fields.data, 'JSON text');
  const dataBytes = Buffer.byteLength(data);
  if (dataBytes > MAX_DATA_BYTES) throw new HooklineError('too_large', 'data must be at most 1 MiB');
  const rest = {
    orgId: text('orgId', fields.orgId),
    type: text('type', fields.type),
    idempotencyKey: text('idempotencyKey', fields.idempotencyKey),
    timestamp: time('timestamp', fields.timestamp),
    deliverAt: time('deliverAt', fields.deliverAt),
    channels: texts('channels', fields.channels),
    tags: texts('tags', fields.tags),
    orderingKey: optionalText('orderingKey', fields.orderingKey),
  };
  const bytes = dataBytes + Buffer.byteLength(JSON.stringify(rest));
  return { row, event: { ...rest, data: rawJson(data) }, bytes };
}
