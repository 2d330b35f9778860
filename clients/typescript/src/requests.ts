// From what a caller passes to the messages of the contract.
import { HooklineError } from './errors.js';
import { kindOf, stringifyJson } from './json.js';

export interface MessageType<Message> {
  fromPartial(fields: never): Message;
}

export function invalid(path: string, message: string): HooklineError {
  return new HooklineError('validation_failed', message, [{ path, message }]);
}

/** Refuses what the generated code would drop without a word, such as a misspelt field. */
export function checkFields(message: object, fields: object, pathPrefix = ''): void {
  for (const [name, value] of Object.entries(fields) as [string, unknown][]) {
    const path = pathPrefix + name;
    if (!(name in message)) throw invalid(path, `${path} is not a field of this call`);
    if (value instanceof Date && Number.isNaN(value.getTime()))
      throw invalid(path, `${path} is an invalid Date`);
    // A Map or Fetch's Headers would be read as an object with nothing in it.
    if (typeof value === 'object' && value !== null && !['Object', 'Array', 'Date'].includes(kindOf(value)))
      throw invalid(path, `${path} cannot be an instance of ${kindOf(value)}`);
  }
}

/** Fills in a message, with `orgId` where it has that field. */
export function buildRequest<Message extends object>(
  type: MessageType<Message>,
  fields: Partial<Message>,
  orgId: string | undefined,
): Message {
  const message = type.fromPartial(fields as never);
  checkFields(message, fields);
  if (orgId === undefined || !('orgId' in message)) return message;
  if (message.orgId && message.orgId !== orgId) {
    throw invalid('orgId', `orgId differs from ${orgId}, the org that this client acts on`);
  }
  return { ...message, orgId };
}

export function serialize<Message>(encode: (message: Message) => Buffer, message: Message): Buffer {
  try {
    return encode(message);
  } catch (error) {
    throw invalid('', `A field has the wrong type or range: ${(error as Error).message}`);
  }
}

export function jsonText(name: string, value: unknown): string {
  try {
    return stringifyJson(value, name);
  } catch (error) {
    throw invalid(name, (error as Error).message);
  }
}

/** For fields that `null` clears. */
export function optionalJsonText(name: string, value: unknown): string | undefined {
  return value === undefined || value === null ? undefined : jsonText(name, value);
}

/** The enum value that a short word stands for: `failed` for `DELIVERY_STATUS_FAILED`. */
export function enumValue<Value extends string>(
  name: string,
  values: Record<string, Value>,
  prefix: string,
  word: unknown,
): Value {
  const value = values[`${prefix}_${String(word).toUpperCase()}`];
  if (!value) throw invalid(name, `${name} cannot be ${JSON.stringify(word)}`);
  return value;
}

export interface Pause {
  /** When the pause ends by itself. Absent: only when it is lifted. */
  until?: Date;
}

/** A change to some fields: an absent one stays, and `null` clears one. */
export type Changes<Fields> = { [Name in keyof Fields]?: Fields[Name] | null };

/** The proto names of the fields that are given, `null` ones too. */
export function maskOf<Fields extends object>(fields: Fields, jsonFields: (keyof Fields)[]): string[] {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([name]) => {
      const path = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
      return jsonFields.includes(name as keyof Fields) ? `${path}_json` : path;
    });
}

/** The changes as fields with an update mask. */
export function withUpdateMask<Fields extends object>(
  changes: Changes<Fields>,
  jsonFields: (keyof Fields)[],
): Partial<Fields> & { updateMask: string[] } {
  const kept = Object.entries(changes).filter(([, value]) => value !== undefined && value !== null);
  return {
    ...(Object.fromEntries(kept) as Partial<Fields>),
    updateMask: maskOf<Changes<Fields>>(changes, jsonFields),
  };
}
