// What Svix's endpoints and destinations have in common.
import type { Values } from '../../../contract/option-values.js';
import { readFields, type Field } from '../file/line-fields.js';
import { withoutNulls } from '../values.js';

/** Svix calls `handler(webhook)` and Hookline `transform(event)`, with other arguments and results. */
export const REWRITE_IT = 'which must be rewritten as a transform (docs/transforms.md)';

export type Transformation = { enabled?: boolean; code?: string | null } | undefined;

/** Throws at a member of another type than its field's. */
export function readKnown(answer: Values, fields: Field[]): object {
  const known = Object.fromEntries(fields.map(({ name }) => [name, answer[name]]));
  return withoutNulls(readFields(JSON.stringify(known), fields));
}

export function unknownMembers(answer: Values, fields: Field[], ignored: string[] = []): string[] {
  const known = [...fields.map(({ name }) => name), ...ignored];
  return Object.keys(withoutNulls(answer)).filter((name) => !known.includes(name));
}
