import { getOption, hasOption, type DescField, type DescMethod } from '@bufbuild/protobuf';
import { MethodOptions_IdempotencyLevel } from '@bufbuild/protobuf/wkt';
import { registry } from './descriptors.js';

// The library builds a class for each value that it gives, and most elements set no option.
const zeroValues = new Map<string, unknown>();

/** The value of a custom option, or its type's zero value where it is not set. */
export function optionOf(element: DescMethod | DescField, name: string): unknown {
  const extension = registry.getExtension(name);
  if (!extension) throw new Error(`The contract has no option ${name}`);
  if (hasOption(element, extension)) return getOption(element, extension);
  if (!zeroValues.has(name)) zeroValues.set(name, getOption(element, extension));
  return zeroValues.get(name);
}

export type Permission =
  | 'any'
  | 'admin'
  | 'read'
  | 'manage'
  | 'emit'
  | 'invite'
  | 'steer'
  | 'cancel'
  | 'operate'
  | 'read_operations'
  | 'read_all_orgs'
  | 'create_org'
  | 'pull';

/** The word for an enum option's value, if the method sets it. */
function wordOf(method: DescMethod, option: string, enumName: string): string | undefined {
  const number = optionOf(method, `hookline.v1.${option}`) as number;
  return number
    ? registry.getEnum(`hookline.v1.${enumName}`)?.value[number]?.localName.toLowerCase()
    : undefined;
}

export function permissionOf(method: DescMethod): Permission {
  const word = wordOf(method, 'permission', 'Permission');
  if (!word) throw new Error(`${method.name} does not say who may call it`);
  return word as Permission;
}

type ConsoleUse = 'read' | 'steer' | 'named';

export function consoleUseOf(method: DescMethod): ConsoleUse | undefined {
  return wordOf(method, 'console', 'ConsoleUse') as ConsoleUse | undefined;
}

export type FieldMark = 'event_data' | 'conditions' | 'needs_data' | 'changes_without_data';

export const hasMark = (field: DescField, mark: FieldMark) =>
  optionOf(field, `hookline.v1.${mark}`) as boolean;

/** A GET, a stream, or a method that says that it has no side effects. */
export function isRead(method: DescMethod): boolean {
  const { pattern } = optionOf(method, 'google.api.http') as { pattern: { case?: string } };
  return (
    pattern.case === 'get' ||
    method.methodKind === 'server_streaming' ||
    method.idempotency === MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS
  );
}

/** Whether a caller with `hideData` may call it. A new stream or change is refused until the contract allows it. */
export function worksWithoutData(method: DescMethod): boolean {
  return (
    (optionOf(method, 'hookline.v1.without_data') as boolean) ||
    consoleUseOf(method) !== undefined ||
    (isRead(method) && method.methodKind === 'unary')
  );
}

/** It makes or changes something and honours `Idempotency-Key`. An emit has a key of its own, and a pull needs none. */
export function keepsAnswer(method: DescMethod): boolean {
  return !isRead(method) && !['emit', 'pull'].includes(permissionOf(method));
}
