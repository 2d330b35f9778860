import type { Outcome } from '../../rules/delivery/outcome.js';
import { neverTaken } from '../service-kind.js';
import type { AwsError } from './call.js';

/** How one service's errors are put. Codes are matched without the `Exception` that some services end them with. */
export interface Wording {
  service: string;
  /** The permission that sending needs, and on what. */
  permission: string;
  /** The codes of its own, each with what to do about it. */
  advice: Record<string, string>;
  /** The codes that say it can never take the message, each with the reason. */
  aboutMessage: Record<string, string>;
}

const THROTTLING =
  /^(?:Throttling|RequestThrottled|KmsThrottled|KMS\.Throttling|SlowDown|TooManyRequests|LimitExceeded)$/;
const UNKNOWN_KEY = /^(?:InvalidClientTokenId|UnrecognizedClient|InvalidAccessKeyId)$/;
const WRONG_SECRET = /^(?:SignatureDoesNotMatch|InvalidSignature)$/;
const SKEWED_CLOCK = /^(?:RequestTimeTooSkewed|RequestExpired)$/;

const stemOf = ({ code = '' }: AwsError) => code.replace(/Exception$/, '');

export const isDenial = (error: AwsError) => stemOf(error) === 'AccessDenied';

export const isAboutMessage = (error: AwsError, { aboutMessage }: Wording) =>
  Object.hasOwn(aboutMessage, stemOf(error));

function adviceFor(error: AwsError, { service, permission, advice }: Wording): string | undefined {
  const stem = stemOf(error);
  if (Object.hasOwn(advice, stem)) return advice[stem];
  if (UNKNOWN_KEY.test(stem)) return `${service} does not know the access key. Give one that is active`;
  if (WRONG_SECRET.test(stem))
    return `${service} refused the signature. The secret access key is probably wrong`;
  if (isDenial(error)) return `${service} denied access. Allow ${permission}`;
  if (/^kms/i.test(stem))
    return `${service} could not use its KMS key. Check that the key is enabled, and allow kms:GenerateDataKey and kms:Decrypt on it`;
  return undefined;
}

/** Puts what AWS said in the words that every destination uses. */
export function outcomeOfError(error: AwsError, wording: Wording): Outcome {
  const { service, aboutMessage } = wording;
  const { code, status } = error;
  const stem = stemOf(error);
  const said = (words: string) => `${words} (${code ?? `status ${status ?? 200}`})`;
  if (THROTTLING.test(stem) || status === 429 || status === 503)
    return { kind: 'slowDown', error: said(`${service} asked to be sent less`) };
  if (SKEWED_CLOCK.test(stem))
    return { kind: 'localFault', error: said(`${service} finds the sender's clock wrong`) };
  if (isAboutMessage(error, wording)) return neverTaken(said(aboutMessage[stem] as string));
  return {
    kind: 'rejected',
    error: said(adviceFor(error, wording) ?? `${service} did not take the message`),
  };
}
