// The rules for an endpoint's options that the contract's annotations cannot state.
import type { Uses } from '../context.js';
import { webhookOptions, type PlainOptions, type WebhookOptions } from '../contract/gen/webhook-options.js';
import type { Values } from '../contract/option-values.js';
import { serviceOf } from '../destinations/kinds.js';
import { DEFAULT_MAX_WAIT_MS } from '../rules/delivery/batch.js';
import { invalid, Refusal, tooLarge, type Violation } from '../rules/errors.js';
import { parseFilter } from '../rules/filter/filter.js';
import { checkChosenId, indexOfUnprintable, isEndpointId } from '../rules/input/chosen-ids.js';
import { readLabels } from '../rules/input/labels.js';
import { checkHeaderSources } from '../rules/network/custom-headers.js';
import { requireClientProof } from '../rules/signing/receiver-auth.js';
import { CUSTOM_SIGNATURE_DEFAULTS } from '../rules/signing/signing.js';
import { describeFailure, runScript } from '../sandbox/transforms/tasks.js';
import { kindOf, type Endpoint, type Stored } from '../store/endpoints/endpoint-row.js';

const MAX_METADATA_BYTES = 8192;

/** What would do nothing at a pull endpoint, whose consumer comes to Hookline and sets its own pace. */
const PUSH_ONLY_OPTIONS = ['maxConcurrency', 'rateLimit', 'timeoutSeconds', 'destination'];
/** What concerns a request. A kind of destination may take some of these too. */
const REQUEST_OPTIONS = ['url', 'headers', 'auth', 'tls', 'successCodes', 'keepResponses', 'batch'];

export function refuse(field: string, { path, message }: Violation): never {
  throw invalid(path ? `${field}.${path}` : field, message);
}

function checkMetadata(metadata: Record<string, string>): void {
  if (Buffer.byteLength(Object.entries(metadata).flat().join('')) > MAX_METADATA_BYTES)
    throw tooLarge('metadata', 'must be at most 8 KiB in all');
  // MongoDB's driver gives the last two kinds of name a meaning of their own.
  const bad = Object.keys(metadata).find(
    (name) => indexOfUnprintable(name) >= 0 || /^(\$|_bsontype$)/.test(name),
  );
  if (bad !== undefined)
    throw invalid(
      `metadata.${bad}`,
      'must have a printable name that does not start with $ and is not _bsontype',
    );
}

/** Checks each option that is given, and returns them in the form in which they are stored. */
export function tidySettings<Settings extends Partial<PlainOptions>>(settings: Settings): Settings {
  const { filter, uid, metadata, channels, customSignature, batch } = settings;
  const parsed = filter === undefined ? undefined : parseFilter(filter);
  if (parsed && 'violation' in parsed) refuse('filter_json', parsed.violation);
  if (uid !== undefined) checkChosenId(uid, 'uid');
  if (uid !== undefined && isEndpointId(uid))
    throw invalid('uid', 'must not look like the id of an endpoint');
  if (metadata) checkMetadata(metadata);
  return {
    ...settings,
    ...(channels && { channels: readLabels(channels, 'channels') }),
    ...(customSignature && { customSignature: { ...CUSTOM_SIGNATURE_DEFAULTS, ...customSignature } }),
    ...(batch && { batch: { ...batch, maxWaitMs: batch.maxWaitMs ?? DEFAULT_MAX_WAIT_MS } }),
  };
}

export const scriptNotRun = () => new Refusal('overloaded', 'The transform could not be run just now');

/** Loads the script, so that one which could never work is refused when it is saved. */
export async function checkTransform(
  { pool }: Uses<'pool'>,
  orgId: string,
  script: string | undefined,
  signal?: AbortSignal,
): Promise<void> {
  if (script === undefined) return;
  const result = await runScript(
    pool,
    orgId,
    { script },
    { isAwaited: true, isWanted: () => !signal?.aborted },
  );
  if (!result) throw scriptNotRun();
  if ('problem' in result) throw invalid('transform', `failed${describeFailure(result)}`);
}

type Combination = Stored<PlainOptions> & Pick<Endpoint, 'headerNames' | 'redacted'>;

function optionsNotForKind({ pull, redacted }: Combination): string[] {
  if (pull) return [...REQUEST_OPTIONS, ...PUSH_ONLY_OPTIONS];
  if (!redacted?.destination) return [];
  const takes: string[] = serviceOf(redacted.destination).rules.takes;
  return [...REQUEST_OPTIONS, 'signatures', 'customSignature'].filter((name) => !takes.includes(name));
}

function refuseMisplacedOptions(endpoint: Combination): void {
  const { pull, redacted, headerNames, signatures } = endpoint;
  const options: Values = { ...endpoint, ...redacted, headers: headerNames[0], signatures: signatures[0] };
  const notForKind = optionsNotForKind(endpoint);
  const misplaced = webhookOptions.find(({ name }) => notForKind.includes(name) && options[name]);
  if (misplaced)
    throw invalid(
      misplaced.path,
      `does not apply to ${pull ? 'a pull endpoint' : `an endpoint of the kind ${kindOf(endpoint)}`}`,
    );
  if (redacted?.destination && signatures.some((scheme) => scheme !== 'ed25519'))
    throw invalid(
      'signatures',
      'can only hold ed25519 for a destination, since the other schemes are for receivers of requests',
    );
}

/** Checks that the options which an endpoint would have, given and stored alike, go together. */
export function checkCombination(endpoint: Combination, signatureHeader: string): void {
  refuseMisplacedOptions(endpoint);
  requireClientProof(endpoint.redacted);
  if (endpoint.format === 'raw' && endpoint.thin)
    throw invalid('format', 'cannot be raw for a thin endpoint, whose body would be empty');
  if ((endpoint.format ?? 'envelope') !== 'envelope' && endpoint.transform !== undefined)
    throw invalid('format', `cannot be ${endpoint.format} with a transform, which makes the body itself`);
  if (endpoint.batch && (endpoint.format === 'raw' || endpoint.transform !== undefined))
    throw invalid(
      'batch',
      "does not go with the format raw or a transform, whose bodies need not hold an event's id",
    );
  if (endpoint.ordered && endpoint.orderedByKey)
    throw invalid('ordered_by_key', 'does not go with ordered, which keeps all events in one order');
  const violation = checkHeaderSources(
    { ...endpoint, hasAuth: endpoint.redacted?.auth !== undefined },
    signatureHeader,
  );
  if (violation) throw invalid(violation.path, violation.message);
}

/** The same check for options that are not stored yet, and so still have their secrets. */
export function checkGivenCombination(options: Stored<WebhookOptions>, signatureHeader: string): void {
  const { headers, auth, tls, destination, ...plain } = options;
  checkCombination(
    { ...plain, headerNames: Object.keys(headers), redacted: { auth, tls, destination } },
    signatureHeader,
  );
}

export function goTogether(options: Stored<WebhookOptions>, signatureHeader: string): boolean {
  try {
    checkGivenCombination(options, signatureHeader);
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}
