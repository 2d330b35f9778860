// The rules for an endpoint's options that the contract's annotations cannot state.
import type { PlainOptions } from '../contract/gen/webhook-options.js';
import { checkChosenId, indexOfUnprintable, isEndpointId } from '../rules/chosen-ids.js';
import { checkSignatureHeaders } from '../rules/custom-headers.js';
import { invalid, tooLarge, type Violation } from '../rules/errors.js';
import { parseFilter } from '../rules/filter.js';
import { readLabels } from '../rules/labels.js';
import { CUSTOM_SIGNATURE_DEFAULTS } from '../rules/signing.js';
import type { Endpoint } from '../store/endpoint-row.js';

const MAX_METADATA_BYTES = 8192;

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
  const { filter, uid, metadata, channels, customSignature } = settings;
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
  };
}

/** Checks that the options which an endpoint would have, given and stored alike, go together. */
export function checkCombination(
  endpoint: Pick<Endpoint, 'format' | 'thin' | 'headerNames' | 'signatures' | 'customSignature'>,
  signatureHeader: string,
): void {
  if (endpoint.format === 'raw' && endpoint.thin)
    throw invalid('format', 'cannot be raw for a thin endpoint, whose body would be empty');
  const violation = checkSignatureHeaders(endpoint, signatureHeader);
  if (violation) throw invalid(violation.path, violation.message);
}
