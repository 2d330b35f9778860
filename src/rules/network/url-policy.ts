import { indexOfInvisible, nameCharacterAt } from '../input/invisible-characters.js';
import { hostOf } from './host.js';
import { hostRefusal } from './host-policy.js';
import { isMasked } from './masked-url.js';

export interface Target {
  origin: string;
  secure: boolean;
  /** A name without its final dot, or an address without brackets. */
  host: string;
  port: number;
  /** Path and query, as registered. */
  path: string;
  /** The operator allowed this origin, so it may be anywhere. */
  trusted: boolean;
}

/** What the operator allows beyond public https on the default port. */
export interface UrlAllowances {
  /** Normalised origins, to which the scheme, port, host and address rules do not apply. */
  allowedOrigins: ReadonlySet<string>;
  /** Further ports with TLS. Every other rule still applies to them. */
  allowedPorts?: readonly number[];
}

export interface Protocol {
  /** The scheme without TLS. That with TLS ends in an s. */
  scheme: string;
  port: number;
  securePort: number;
  /** Where a user name and password belong. */
  credentialsField: string;
}

const HTTP: Protocol = { scheme: 'http', port: 80, securePort: 443, credentialsField: 'auth.basic' };
export const AMQP: Protocol = {
  scheme: 'amqp',
  port: 5672,
  securePort: 5671,
  credentialsField: 'username and password',
};

export type Verdict = { target: Target } | { refusal: string };

const maxLength = 4096;
const rawParts = /^([a-z]+):\/\/([^/?#]+)([^#]*)/i;

function characterRefusal(what: string, raw: string, index: number): string | undefined {
  const character = nameCharacterAt(raw, index);
  return character && `The URL must not contain ${what} (${character})`;
}

// The URL parser drops or repairs these, so they are looked for before it runs.
function textRefusal(raw: string): string | undefined {
  if (raw.length > maxLength) return `The URL must be at most ${maxLength} characters`;
  if (raw.includes('\\')) return 'The URL must not contain a backslash';
  return (
    characterRefusal('whitespace', raw, raw.search(/\s/)) ??
    characterRefusal('control characters or broken Unicode', raw, raw.search(/[\p{Cc}\p{Cs}]/u))
  );
}

function destinationRefusal(
  { secure, port, host }: Target,
  allowedPorts: readonly number[],
  { scheme, securePort }: Protocol,
): string | undefined {
  if (!secure) return `The URL must start with ${scheme}s://`;
  if (port !== securePort && !allowedPorts.includes(port))
    return [`The URL must use the default port, ${securePort}`, ...allowedPorts].join(', or ');
  return hostRefusal(host);
}

// URL.pathname would remove dot segments and re-encode characters, which breaks signed URLs.
function requestPath(pathAndQuery: string): string {
  const path = pathAndQuery.replace(/[^!-~]+/g, encodeURIComponent);
  return path.startsWith('/') ? path : `/${path}`;
}

/** Takes a URL apart, and does not yet ask whether it may be sent to. */
export function readTarget(raw: string, protocol: Protocol): Verdict {
  const badText = textRefusal(raw);
  if (badText) return { refusal: badText };
  const [, typedScheme = '', authority = '', pathAndQuery = ''] = rawParts.exec(raw) ?? [];
  const scheme = typedScheme.toLowerCase();
  const secure = scheme === `${protocol.scheme}s`;
  if (!secure && scheme !== protocol.scheme)
    return { refusal: `The URL must start with ${protocol.scheme}s:// and a host` };
  if (authority.includes('@'))
    return { refusal: `The URL must not contain credentials; give them in ${protocol.credentialsField}` };
  // The parser normalises a host such as 0x7f.1 only under the web's own schemes.
  const url = URL.parse(`https://${authority}`);
  if (!url) return { refusal: 'The host or port in the URL is malformed' };

  const defaultPort = secure ? protocol.securePort : protocol.port;
  const port = Number(/:(\d+)$/.exec(authority)?.[1] ?? defaultPort);
  const origin = `${scheme}://${url.hostname}${port === defaultPort ? '' : `:${port}`}`;
  const host = hostOf(url.href) ?? '';
  return { target: { origin, secure, host, port, path: requestPath(pathAndQuery), trusted: false } };
}

/**
 * Judges a URL before each send, by its text alone. Invisible characters
 * pass, since an endpoint that was registered with one may well be working.
 */
export function judgeStoredUrl(
  raw: string,
  { allowedOrigins, allowedPorts = [] }: UrlAllowances,
  protocol = HTTP,
): Verdict {
  const read = readTarget(raw, protocol);
  if ('refusal' in read) return read;
  if (allowedOrigins.has(read.target.origin)) return { target: { ...read.target, trusted: true } };
  const refusal = destinationRefusal(read.target, allowedPorts, protocol);
  return refusal ? { refusal } : read;
}

/** Judges a URL that is being registered. */
export function judgeUrl(raw: string, allowances: UrlAllowances, protocol = HTTP): Verdict {
  if (isMasked(raw))
    return { refusal: 'The URL is masked, with [redacted] in place of its secret parts; give it whole' };
  const refusal = textRefusal(raw) ?? characterRefusal('an invisible character', raw, indexOfInvisible(raw));
  return refusal ? { refusal } : judgeStoredUrl(raw, allowances, protocol);
}
