// The client speaks REST's short words for enums, wherever in an endpoint's options the contract has one.
import { webhookOptions, type OptionField } from './gen/webhook-options.js';
import { invalid } from './requests.js';

type Values = Record<string, unknown>;
type Convert = (text: string, enumeration: NonNullable<OptionField['enum']>, path: string) => string;

function convertEnums(fields: OptionField[], values: Values, convert: Convert, pathPrefix = ''): Values {
  const converted = { ...values };
  for (const { name, enum: enumeration, container, fields: members } of fields) {
    const value = values[name];
    const path = pathPrefix + name;
    if (value === undefined || value === null) continue;
    if (members) {
      refuseUnknownMembers(members, value, path);
      converted[name] = convertEnums(members, value as Values, convert, `${path}.`);
    } else if (enumeration) {
      const convertOne = (text: string) => convert(text, enumeration, path);
      converted[name] = container ? (value as string[]).map(convertOne) : convertOne(value as string);
    }
  }
  return converted;
}

// The generated code would drop a misspelt member without a word.
function refuseUnknownMembers(members: OptionField[], value: unknown, path: string): void {
  if (typeof value !== 'object' || Array.isArray(value)) throw invalid(path, `${path} must be an object`);
  const unknown = Object.keys(value as Values).find((key) => !members.some(({ name }) => name === key));
  if (unknown !== undefined)
    throw invalid(`${path}.${unknown}`, `${path}.${unknown} is not a field of this call`);
}

export function withEnumValues(settings: object): Values {
  return convertEnums(webhookOptions, settings as Values, (word, { prefix, words }, path) => {
    if (!words.includes(word.toLowerCase())) throw invalid(path, `${path} cannot be ${JSON.stringify(word)}`);
    return prefix + word.toUpperCase();
  });
}

export function withEnumWords(message: object): Values {
  return convertEnums(webhookOptions, message as Values, (value, { prefix }) =>
    value.replace(prefix, '').toLowerCase(),
  );
}
