import aws4 from 'aws4';
import { XMLParser } from 'fast-xml-parser';
import type { Sender } from '../../egress/http/sender.js';
import type { Unanswered } from '../../rules/delivery/outcome.js';
import type { Account } from '../service-kind.js';

export interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface AwsRequest {
  /** The service's name in a signature. */
  service: string;
  region: string;
  /** With its path percent-encoded. */
  url: string;
  method?: 'PUT';
  headers: Record<string, string>;
  body: Buffer;
}

export interface AwsError {
  /** Absent for one entry of a call. */
  status?: number;
  /** Absent if the answer was not in AWS's form. */
  code?: string;
}

/** `result` is undefined if the body of a success was not in AWS's form. */
export type AwsAnswer = { result: unknown } | { refusal: AwsError } | { silence: Unanswered };

export type CallAws = (request: AwsRequest) => Promise<AwsAnswer>;

// A compatible store is a customer's own server, so its answers get no entities expanded.
const xml = new XMLParser({ parseTagValue: false, processEntities: false });

function parse(text: string): unknown {
  try {
    return text.startsWith('{') ? JSON.parse(text) : xml.parse(text);
  } catch {
    return undefined;
  }
}

interface ErrorBody {
  __type?: unknown;
  Error?: { Code?: unknown };
  ErrorResponse?: ErrorBody;
}

/** An error's code without its namespace. Its message is never used, since that may quote data or name other accounts. */
export function readCode(named: unknown): string | undefined {
  return typeof named === 'string' ? /(?:^|#)([A-Za-z][\w.]{0,63})$/.exec(named)?.[1] : undefined;
}

/** Signs a request and sends it as any webhook is sent: to a judged address, once, with no redirect. */
export async function callAws(
  sender: Sender,
  { identity, idleTimeoutMs }: Pick<Account<unknown>, 'identity' | 'idleTimeoutMs'>,
  keys: Keys,
  { url, method, ...request }: AwsRequest,
): Promise<AwsAnswer> {
  const { host, pathname: path } = new URL(url);
  const signed = aws4.sign({ ...request, method: method ?? 'POST', host, path }, keys);
  // The sender sets these two itself, to the same values.
  const headers = Object.entries(signed.headers ?? {}).filter(
    ([name]) => !/^(host|content-length)$/i.test(name),
  );
  const sent = await sender.send({
    url,
    method,
    headers: Object.fromEntries(headers) as Record<string, string>,
    body: request.body,
    identity,
    idleTimeoutMs,
    needsAnswer: () => true,
  });
  if ('error' in sent) return { silence: sent };
  const result = parse(sent.neededBody?.text.trimStart() ?? '');
  if (sent.kind === 'delivered') return { result };
  const body = result as ErrorBody | undefined;
  const code = readCode(body?.__type ?? (body?.ErrorResponse ?? body)?.Error?.Code);
  return { refusal: { status: sent.statusCode, code } };
}
