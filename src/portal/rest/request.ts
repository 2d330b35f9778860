import type { ErrorBody } from './types.js';

// Longer than a test send, which may take 30 seconds.
const timeoutMs = 45_000;

export class RequestError extends Error {
  readonly code: string;
  readonly details: NonNullable<ErrorBody['details']>;

  constructor({ code, message, details = [] }: ErrorBody) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

export function asRequestError(error: unknown): RequestError {
  if (error instanceof RequestError) return error;
  const message = 'The server could not be reached. Check your connection and try again.';
  return new RequestError({ code: 'unreachable', message });
}

async function refusalOf(response: Response): Promise<RequestError> {
  // A proxy in front of the gateway answers in its own format.
  const body = (await response.json().catch(() => null)) as { error?: Partial<ErrorBody> } | null;
  const {
    code = 'unavailable',
    message = `The server answered ${response.status}.`,
    details,
  } = body?.error ?? {};
  return new RequestError({ code, message, details });
}

/** Calls a route under /v1 and returns the answer as text, since parsing it would alter event data. */
export async function request(token: string, method: string, path: string, body?: object): Promise<string> {
  // Relative, because the gateway may sit under a path prefix.
  const response = await fetch(`../v1/${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
    cache: 'no-store',
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (!response.ok) throw await refusalOf(response);
  return response.text();
}

export type Query = Record<string, string | undefined>;

export function queryString(query: Query): string {
  const entries = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return entries.length > 0 ? `?${new URLSearchParams(entries).toString()}` : '';
}
