import { isFieldSet, type DescField } from '@bufbuild/protobuf';
import { optionOf } from '../../contract/annotations.js';
import { invalid } from '../../rules/errors.js';
import type { Call } from '../call.js';

/** The other fields of an update say what is to be changed: its org, its etag, and its id or name, which is required. */
function isChangeable(field: DescField): boolean {
  const { required } = optionOf(field, 'buf.validate.field') as { required: boolean };
  return !required && !['org_id', 'etag', 'update_mask'].includes(field.name);
}

export const restNameOf = (field: DescField) =>
  (optionOf(field, 'hookline.v1.json_text') as string) || field.jsonName;

type Update = Pick<Call, 'method' | 'message'>;

function pathsOf({ method, message }: Update): string[] {
  const { updateMask } = message as { updateMask?: { paths: string[] } };
  if (updateMask?.paths.length) return updateMask.paths;
  return method.input.fields
    .filter((field) => isChangeable(field) && isFieldSet(message, field))
    .map(({ name }) => name);
}

/** The fields that a request changes, whole or in part. None unless it is an update. */
export function changedBy(update: Update): DescField[] {
  const { input } = update.method;
  const names = 'updateMask' in input.field ? pathsOf(update).map((path) => path.split('.')[0]) : [];
  return input.fields.filter((field) => isChangeable(field) && names.includes(field.name));
}

/**
 * Picks the settings that an update's mask names, or without a mask those that its request sets. `settings` has the
 * names of REST. One that it lacks is picked as undefined, which clears it.
 */
export function pickMasked<Settings extends object>(update: Update, settings: Settings): Partial<Settings> {
  const changeable = update.method.input.fields.filter(isChangeable);
  const picked: Partial<Settings> = {};
  for (const path of pathsOf(update)) {
    const field = changeable.find(({ name }) => name === path);
    if (!field)
      throw invalid('update_mask', `may name only ${changeable.map(({ name }) => name).join(', ')}`);
    const name = restNameOf(field) as keyof Settings;
    picked[name] = settings[name];
  }
  return picked;
}
