import type { Violation } from './errors.js';
import { githubSignatureHeader } from './signing.js';

const maxHeaders = 20;
const maxNameLength = 128;
const maxTotalLength = 8192;

const token = /^[\w!#$%&'*+.^`|~-]+$/;
// Anything beyond ASCII would go out as Latin-1, which is not what its author typed.
const printable = /^[\t -~]*$/;

const reservedPrefixes = ['webhook-', 'content-', 'proxy-'];
const reservedNames = new Set([
  'connection',
  'expect',
  'host',
  'http2-settings',
  'keep-alive',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
  githubSignatureHeader.toLowerCase(),
]);

function isReserved(name: string, signatureHeader: string): boolean {
  return (
    name === signatureHeader.toLowerCase() ||
    reservedNames.has(name) ||
    reservedPrefixes.some((prefix) => name.startsWith(prefix))
  );
}

/** The first header that an endpoint may not have; its name is the violation's path. */
export function checkCustomHeaders(
  headers: Record<string, string>,
  signatureHeader: string,
): Violation | undefined {
  const seen = new Set<string>();
  let totalLength = 0;
  for (const [name, value] of Object.entries(headers)) {
    const refuse = (message: string) => ({ path: name.slice(0, maxNameLength), message });
    const lowerName = name.toLowerCase();
    totalLength += name.length + value.length;
    if (seen.size === maxHeaders) return refuse(`An endpoint has at most ${maxHeaders} headers`);
    if (name.length > maxNameLength) return refuse(`A header name is at most ${maxNameLength} characters`);
    if (totalLength > maxTotalLength)
      return refuse(`The headers are at most ${maxTotalLength} characters in all`);
    if (!token.test(name)) return refuse("A header name is made of letters, digits and !#$%&'*+-.^_`|~ only");
    if (isReserved(lowerName, signatureHeader)) return refuse('The header is reserved and cannot be set');
    if (seen.has(lowerName)) return refuse('The header is given twice, as names ignore case');
    if (!printable.test(value)) return refuse('A header value is printable ASCII with no line break');
    seen.add(lowerName);
  }
  return undefined;
}
