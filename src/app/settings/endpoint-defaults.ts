import { create, toBinary, type DescMessage } from '@bufbuild/protobuf';
import { refusalOf } from '../../api/pipeline/validate.js';
import type { Uses } from '../../context.js';
import { registry } from '../../contract/descriptors.js';
import { CreateWebhookRequest } from '../../contract/gen/hookline/v1/webhook.js';
import { webhookOptions, type PlainOptions } from '../../contract/gen/webhook-options.js';
import { optionsFromMessage } from '../../contract/option-values.js';
import { readObject } from '../../gateway/read-json.js';
import { shapeOf } from '../../gateway/rest-shape.js';
import { checkCombination, checkTransform, tidySettings } from '../../manage/endpoint-checks.js';
import { invalid, Refusal } from '../../rules/errors.js';
import { checkJson } from '../../rules/json/json-text.js';
import { alwaysStoredOptions } from '../../store/endpoints/endpoint-row.js';

const SETTING = 'HOOKLINE_ENDPOINT_DEFAULTS';
const MAX_DEPTH = 32;

const schema = registry.getMessage('hookline.v1.CreateWebhookRequest') as DescMessage;

const sharedOptions = webhookOptions.filter(
  ({ name, hasCredential }) => !hasCredential && !['url', 'uid', 'pull'].includes(name),
);

/** Holds the text to the rules of a registration. */
function read(text: string, signatureHeader: string): Partial<PlainOptions> {
  const problem = checkJson(text, MAX_DEPTH);
  if (problem) throw invalid('', problem);
  const { values, named } = readObject(shapeOf(schema), text, '');
  const misplaced = named.find(({ name }) => !sharedOptions.some((option) => option.name === name));
  if (misplaced)
    throw invalid(misplaced.name, 'can have no default, as it is a credential or belongs to one endpoint');

  const message = create(schema, values);
  const refusal = refusalOf(schema, message);
  if (refusal) throw refusal;
  const options = tidySettings(
    optionsFromMessage(sharedOptions, CreateWebhookRequest.decode(toBinary(schema, message))),
  );
  checkCombination({ ...alwaysStoredOptions(), ...options, headerNames: [] }, signatureHeader);
  return options;
}

function blameSetting(error: unknown): never {
  if (!(error instanceof Refusal)) throw error;
  const path = error.details[0]?.path.replace(/^\./, '');
  throw new Error(
    `${SETTING} must be a JSON object of endpoint options. ${path ? `${path}: ` : ''}${error.message}`,
    { cause: error },
  );
}

export function readEndpointDefaults(
  text: string | undefined,
  signatureHeader: string,
): Partial<PlainOptions> {
  if (text === undefined) return {};
  try {
    return read(text, signatureHeader);
  } catch (error) {
    blameSetting(error);
  }
}

/** Apart from the rest, since it needs the thread pool. */
export function checkDefaultTransform(context: Uses<'pool' | 'policy'>): Promise<void> {
  return checkTransform(context, '', context.policy.endpointDefaults.transform).catch(blameSetting);
}
