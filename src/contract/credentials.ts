// What follows from the annotation `credential`, wherever in an option it stands.
import { invalid } from '../rules/errors.js';
import type { OptionField } from './gen/webhook-options.js';
import { mapValues, type Values } from './option-values.js';

/** What a credential reads as. Sent back, it keeps the stored value. */
export const REDACTED = '[redacted]';

type Replace = (credential: unknown, path: string) => unknown;

function replaceIn(field: OptionField, value: unknown, path: string, replace: Replace): unknown {
  if (value === undefined) return undefined;
  if (field.fields)
    return { ...value, ...replaceCredentials(field.fields, value as object, replace, `${path}.`) };
  if (field.container === 'map') return mapValues(value, (item, key) => replace(item, `${path}.${key}`));
  return replace(value, path);
}

/** Copies those of the options that hold a credential, with each credential replaced. */
function replaceCredentials(
  fields: OptionField[],
  options: object,
  replace: Replace,
  pathPrefix = '',
): Values {
  const present = fields.filter(({ name, hasCredential }) => hasCredential && name in options);
  return Object.fromEntries(
    present.map((field) => [
      field.name,
      replaceIn(field, (options as Values)[field.name], pathPrefix + field.path, replace),
    ]),
  );
}

function credentialsByPath(fields: OptionField[], options: object): Map<string, unknown> {
  const found = new Map<string, unknown>();
  replaceCredentials(fields, options, (credential, path) => found.set(path, credential));
  return found;
}

/** The options that hold no credential. Each of the others is encrypted whole. */
export function withoutSecretOptions(fields: OptionField[], options: object): Values {
  const isSecret = (name: string) => fields.some((field) => field.name === name && field.hasCredential);
  return Object.fromEntries(Object.entries(options).filter(([name]) => !isSecret(name)));
}

/** The options that hold a credential, as a caller may read them. */
export function redactedOptions(fields: OptionField[], options: object): Values {
  return replaceCredentials(fields, options, () => REDACTED);
}

/** The options of a change that hold a credential, with the stored one wherever `[redacted]` was sent back. */
export function withKeptCredentials(fields: OptionField[], change: object, stored: object): Values {
  const storedCredentials = credentialsByPath(fields, stored);
  return replaceCredentials(fields, change, (credential, path) => {
    if (credential !== REDACTED) return credential;
    if (!storedCredentials.has(path)) throw invalid(path, 'has no stored value to keep');
    return storedCredentials.get(path);
  });
}

/** The first option in which a change leaves a stored credential, by not naming it or by sending `[redacted]`. */
export function optionKeepingCredential(fields: OptionField[], change: object, stored: object) {
  const result = { ...redactedOptions(fields, stored), ...change };
  return fields.find((field) => [...credentialsByPath([field], result).values()].includes(REDACTED));
}
