import { blankOut, type AnswerBody } from '../rules/blanking.js';
import { credentialsIn } from '../rules/sent-credentials.js';
import { signaturesIn } from '../rules/signing.js';
import type { Sealed } from '../store/keyring.js';
import { responseKeyringOf } from '../store/response-key.js';
import type { Ingredients, Request } from './request-steps.js';

/** Makes an answer's body fit to be kept. Beyond this point nothing but a permitted read sees it in the clear. */
export function sealResponse(
  body: AnswerBody,
  request: Request,
  { endpoint, head, credentials }: Ingredients,
): Sealed | undefined {
  const text = blankOut(body, [
    ...credentialsIn(endpoint.url, credentials.headers),
    ...signaturesIn(request.headers),
    // These are not sent, but the receiver has them, and no caller may read them.
    ...[credentials, ...credentials.retiring].map(({ secret }) => secret),
  ]);
  return responseKeyringOf(credentials)?.seal(text, head.id);
}
