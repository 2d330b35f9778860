// The options that AWS's kinds share. Values are pasted from AWS's console, so white space around them is dropped.
import { invalid } from '../../rules/errors.js';
import type { OptionsOf } from '../service-kind.js';

export type AwsCredentials = NonNullable<OptionsOf<'sqs'>['credentials']>;

/** A region becomes part of a host's name, so nothing else may pass for one. */
export const REGION = /[a-z]{2,4}(?:-[a-z]+){1,2}-\d{1,2}/;

const ROLE_ARN = /^arn:aws[a-z-]*:iam::\d{12}:role\/[\w+=,.@/-]+$/;

export function readRegion(typed: string): string {
  const region = typed.trim().toLowerCase();
  if (REGION.exec(region)?.[0] !== region)
    throw invalid('region', "must be a region's code, such as eu-west-1");
  return region;
}

export function originOf(hostPrefix: string, region: string): string {
  if (region.startsWith('eusc-')) return `https://${hostPrefix}.${region}.amazonaws.eu`;
  return `https://${hostPrefix}.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
}

export function readCredentials(typed: AwsCredentials | undefined): AwsCredentials | undefined {
  if (!typed) return undefined;
  const [accessKeyId, secretAccessKey, roleArn] = [
    typed.accessKeyId,
    typed.secretAccessKey,
    typed.roleArn,
  ].map((text) => text?.trim() || undefined);
  if (roleArn !== undefined) {
    if (accessKeyId ?? secretAccessKey)
      throw invalid('credentials', 'must hold an access key or a role, not both');
    if (!ROLE_ARN.test(roleArn))
      throw invalid(
        'credentials.role_arn',
        'must be the ARN of a role, such as arn:aws:iam::123456789012:role/events',
      );
    return { roleArn };
  }
  if (accessKeyId !== undefined && !/^[\w+=.@:-]+$/.test(accessKeyId))
    throw invalid('credentials.access_key_id', "must be an access key's id, which has no spaces or slashes");
  if (/^ASIA[A-Z\d]{16}$/.test(accessKeyId ?? ''))
    throw invalid(
      'credentials.access_key_id',
      'is of a temporary key, which expires; give a role or a lasting key',
    );
  if (secretAccessKey !== undefined && !/^[ -~]+$/.test(secretAccessKey))
    throw invalid('credentials.secret_access_key', 'must be printable ASCII on one line');
  return { accessKeyId, secretAccessKey };
}

export function missingSecret({ credentials }: { credentials?: AwsCredentials }): string | undefined {
  if (credentials?.roleArn) return undefined;
  if (!credentials?.accessKeyId)
    return credentials?.secretAccessKey ? 'credentials.access_key_id' : 'credentials';
  return credentials.secretAccessKey ? undefined : 'credentials.secret_access_key';
}
