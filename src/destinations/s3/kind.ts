import { invalid } from '../../rules/errors.js';
import { indexOfUnprintable, refuseCharacterAt } from '../../rules/input/chosen-ids.js';
import { judgeUrl, type UrlAllowances } from '../../rules/network/url-policy.js';
import { missingSecret, originOf, readCredentials, readRegion } from '../aws/options.js';
import type { OptionsOf, ServiceKind } from '../service-kind.js';

export type S3Options = OptionsOf<'s3'> & { region: string };

const BUCKET = /^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/;

function readPrefix(typed = ''): string | undefined {
  refuseCharacterAt(indexOfUnprintable(typed), typed, 'prefix', 'must be printable text on one line');
  const segments = typed.trim().split('/').filter(Boolean);
  // A client or a store would resolve these, and write somewhere else.
  if (segments.some((segment) => /^\.\.?$/.test(segment)))
    throw invalid('prefix', 'must not have a part . or ..');
  return segments.join('/') || undefined;
}

function readStore({ endpoint = '', region, credentials }: OptionsOf<'s3'>, allowances: UrlAllowances) {
  const verdict = judgeUrl(endpoint.trim(), allowances);
  if ('refusal' in verdict) throw invalid('endpoint', verdict.refusal);
  if (verdict.target.path !== '/')
    throw invalid('endpoint', "must be the store's origin alone, with no bucket or other path");
  if (credentials?.roleArn)
    throw invalid(
      'credentials.role_arn',
      "does not go with endpoint, since a role's keys are sent to AWS alone",
    );
  const ownRegion = region?.trim() || 'us-east-1';
  if (!/^[\w-]+$/.test(ownRegion)) throw invalid('region', 'must hold only letters, digits, - and _');
  return { endpoint: verdict.target.origin, region: ownRegion };
}

function read(typed: OptionsOf<'s3'>, allowances: UrlAllowances): S3Options {
  const bucket = typed.bucket.trim();
  if (!BUCKET.test(bucket) || bucket.includes('..'))
    throw invalid(
      'bucket',
      "must be a bucket's name alone: 3 to 63 lower-case letters, digits, dots and hyphens",
    );
  const place = typed.endpoint ? readStore(typed, allowances) : { region: readRegion(typed.region ?? '') };
  return {
    bucket,
    ...place,
    prefix: readPrefix(typed.prefix),
    credentials: readCredentials(typed.credentials),
  };
}

/** The URL under which the objects go. `otherOrigin` takes the place of AWS's. */
export function folderUrlOf({ bucket, region, prefix, endpoint }: S3Options, otherOrigin?: string): string {
  // AWS's certificate does not cover a bucket with a dot in a host's name.
  const shared = endpoint ?? otherOrigin ?? (bucket.includes('.') ? originOf('s3', region) : undefined);
  const root = shared ? `${shared}/${bucket}` : originOf(`${bucket}.s3`, region);
  return [root, ...(prefix?.split('/').map(encodeURIComponent) ?? [])].join('/');
}

export const s3: ServiceKind<S3Options> = {
  takes: ['signatures', 'tls', 'batch'],
  mostPerCall: 1,
  read,
  missingSecret,
  urlOf: (options) => folderUrlOf(options),
  load: () => import('./s3.js'),
};
