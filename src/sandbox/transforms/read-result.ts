import { inspect } from 'node:util';
import { failingLine } from './failing-line.js';
import { maxBodyBytes } from './limits.js';
import { wellFormedBody } from './well-formed.js';

export interface Transformed {
  body: string;
  headers: Record<string, string>;
}

export interface ScriptFailure {
  /** It may quote the event's data. */
  problem: string;
  line?: number;
}

export type ScriptResult = Transformed | ScriptFailure;

const MAX_PROBLEM_LENGTH = 300;
// Far above what the rules for headers allow. It only keeps megabytes from reaching the main thread.
const MAX_HEADERS_LENGTH = 64 * 1024;

export const SCRIPT_NAME = 'transform.js';

/** `printed` is JSON that the script has had a hand in, so nothing about its shape is certain. */
export function readResult(printed: string, envelopeBytes: number): ScriptResult {
  const { body, headers } = (JSON.parse(printed) ?? {}) as { body?: unknown; headers?: unknown };
  if (typeof body !== 'string')
    return { problem: 'it must return an object with a body, as in { body: event.data }' };
  const limit = maxBodyBytes(envelopeBytes);
  if (Buffer.byteLength(body) > limit)
    return { problem: `its body is over the ${limit} bytes that this event allows` };

  const given = headers ?? {};
  const entries = Object.entries(given).filter(([, value]) => value !== null);
  if (
    typeof given !== 'object' ||
    Array.isArray(given) ||
    entries.some(([, value]) => typeof value === 'object')
  )
    return { problem: 'its headers must be an object of strings' };
  if (JSON.stringify(given).length > MAX_HEADERS_LENGTH) return { problem: 'its headers are too long' };
  return {
    body: wellFormedBody(body),
    headers: Object.fromEntries(entries.map(([name, value]) => [name, String(value)])),
  };
}

/** Describes whatever a script threw. */
export function readThrown(thrown: unknown, script: string): ScriptFailure {
  const { name, message, stack } = Object(thrown) as Record<string, unknown>;
  const described = typeof thrown === 'string' ? thrown : inspect(thrown, { breakLength: Infinity });
  const problem =
    typeof message === 'string' ? `${typeof name === 'string' ? name : 'Error'}: ${message}` : described;
  const line =
    typeof stack === 'string' ? new RegExp(`${SCRIPT_NAME}:(\\d{1,5})`).exec(stack)?.[1] : undefined;
  return {
    problem: problem.slice(0, MAX_PROBLEM_LENGTH),
    line: line === undefined ? undefined : failingLine(script, problem, Number(line)),
  };
}
