import type { QueueUrl } from './queue-url.js';

const WRONG_CREDENTIALS = [
  'ExpiredToken',
  'IncompleteSignature',
  'InvalidClientTokenId',
  'InvalidSecurity',
  'InvalidSignature',
  'SignatureDoesNotMatch',
  'UnrecognizedClient',
];

/** `action` is the permission that the call needs. The SDK's own errors can hold the signed request. */
export function sqsError({ name, origin }: QueueUrl, action: string, cause: unknown): Error {
  const error = cause as NodeJS.ErrnoException & { $metadata?: { httpStatusCode?: number } };
  const code = error.name.replace(/Exception$/, '');
  if (code === 'CredentialsProviderError')
    return new Error(
      'The relay has no AWS credentials: give it a role, a profile, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY',
    );
  if (/^Region (is missing|not accepted)/.test(error.message))
    return new Error(`${origin} names no AWS region: set AWS_REGION`);
  // AWS's own words for a wrong signature repeat the request, with its session token.
  if (WRONG_CREDENTIALS.includes(code))
    return new Error(`SQS refused the relay's AWS credentials, which are wrong or have expired (${code})`);
  if (code === 'QueueDoesNotExist' || code.endsWith('NonExistentQueue'))
    return new Error(`SQS has no queue "${name}" in that account and region. The relay makes none.`);
  if (code === 'AccessDenied')
    return new Error(`The relay's AWS identity lacks the permission sqs:${action} for the queue "${name}"`);
  if (/^kms/i.test(code))
    return new Error(`The relay's AWS identity cannot use the KMS key of the queue "${name}" (${code})`);
  if (!error.$metadata?.httpStatusCode)
    return new Error(`SQS at ${origin} cannot be reached: ${error.message || error.code}`);
  return new Error(`SQS refused ${action} for the queue "${name}": ${code}: ${error.message}`);
}
