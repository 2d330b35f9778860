import { LRUCache } from 'lru-cache';
import { statusCodeOf } from '../../rules/delivery/outcome.js';
import {
  describeRedirect,
  resultOfStatus,
  STALE_CONNECTION,
  type HttpResult,
} from '../../rules/network/http-result.js';
import { judgeStoredUrl, type Target, type UrlAllowances } from '../../rules/network/url-policy.js';
import type { AnswerBody } from '../../rules/signing/blanking.js';
import type { TlsIdentity } from '../connect/tls-contexts.js';
import { certificateNotAskedFor } from '../failure.js';
import { createNetwork, unreachable, type Network, type NetworkOptions } from '../network.js';
import { AnswerBodyReader } from './answer-body.js';
import type { Connection } from './connection.js';
import { ConnectionPool } from './connection-pool.js';
import { createConnector } from './connector.js';
import { post, type Posted } from './post.js';
import { createHeaderList } from './request-headers.js';

export interface SenderOptions extends UrlAllowances, NetworkOptions {
  /** The `User-Agent`. A name with no version gets Hookline's. */
  userAgent?: string;
}

export interface SendRequest {
  url: string;
  method?: 'POST' | 'PUT';
  /** `Accept`, `Content-Type` and `User-Agent` are added unless they are here. */
  headers: Record<string, string>;
  body: Buffer;
  identity?: TlsIdentity;
  /** The statuses that count as delivered, beside 2xx. */
  successCodes?: number[];
  /** Takes the place of the usual time. */
  idleTimeoutMs?: number;
  /** Forbids reusing a kept connection. */
  newConnection?: boolean;
  /** Whether to read the body of an answer with this status. That of an allowed origin is never read. */
  wantsBody?: (statusCode: number) => boolean;
  /** Whether to read the whole of an answer with this status, from any origin. */
  needsAnswer?: (statusCode: number) => boolean;
}

export type SendOutcome = HttpResult & {
  answerBody?: AnswerBody;
  /** The body for `needsAnswer`. It is for Hookline's own use, and must be shown to nobody. */
  neededBody?: AnswerBody;
};

export interface Sender {
  /** Resolves once `fault` knows of a proxy that is down from the start. Never rejects. */
  readonly ready: Promise<void>;
  /** How many sends the caller may have under way, for the process to stay inside its limit of open files. */
  readonly capacity: number;
  /** For protocols other than HTTP. */
  readonly network: Network;
  /** Sends the body at most once and follows no redirect. Never rejects. */
  send(request: SendRequest): Promise<SendOutcome>;
  /** A sentence for the operator's log, for as long as a fault of ours would fail a send to this URL. */
  fault(url: string): string | undefined;
  /** Lets the sends under way finish, then stops probing and closes every connection. */
  close(): Promise<void>;
}

const shutDown = 'The sender has shut down';
// A close that crossed the request arrives within a round trip. A later one comes from a receiver that had the request.
const maxStaleCloseMs = 2000;
// Room for the ids of a batch's 1,000 events, however they are indented.
const maxNeededAnswerBytes = 64 * 1024;
const maxJudgedUrlCharacters = 4_000_000;

function bodyReaderFor(
  { wantsBody, needsAnswer }: SendRequest,
  { trusted }: Target,
): AnswerBodyReader | undefined {
  if (needsAnswer) return new AnswerBodyReader(maxNeededAnswerBytes);
  // An allowed origin may be inside the operator's network, whose answers are not for customers to read.
  return wantsBody && !trusted ? new AnswerBodyReader() : undefined;
}

export function createSender(options: SenderOptions): Sender {
  const network = createNetwork(options);
  const { now, faults, descriptors, totalLimit } = network;
  const pool = new ConnectionPool(descriptors);
  const headerList = createHeaderList(options.userAgent);
  const verdicts = new LRUCache<string, ReturnType<typeof judgeStoredUrl>>({
    max: 20_000,
    maxSize: maxJudgedUrlCharacters,
    sizeCalculation: (_verdict, url) => url.length + 1,
    memoMethod: (url) => judgeStoredUrl(url, options),
  });
  const connect = createConnector(network);
  const underWay = new Set<Promise<HttpResult>>();
  let closed = false;

  function outcomeOf(
    posted: Posted,
    request: SendRequest,
    connection: Connection,
    { trusted }: Target,
  ): HttpResult | Promise<HttpResult> {
    if ('failure' in posted) return network.outcomeOfSilence(posted.failure, request.identity);
    const outcome = resultOfStatus(posted.statusCode, posted.retryAfter, request.successCodes);
    // Like its bodies, the redirects of an allowed origin are not for customers to read.
    const redirect = !trusted && posted.location && describeRedirect(posted.location, request.url);
    if (redirect && outcome.kind === 'rejected') return { ...outcome, hint: redirect };
    // Apache answers 403 when it wants a certificate for one path only, and the client cannot be asked after the handshake.
    const isForbidden = outcome.kind === 'rejected' && outcome.statusCode === 403;
    const wasUnsent = request.identity?.clientCertificate && connection.excludesClientCertificate;
    return isForbidden && wasUnsent ? { ...outcome, hint: certificateNotAskedFor } : outcome;
  }

  async function postTo(
    target: Target,
    addresses: string[],
    request: SendRequest,
    deadline: number,
    bodyReader: AnswerBodyReader | undefined,
  ): Promise<HttpResult> {
    const { method = 'POST', headers, body, identity, newConnection, needsAnswer } = request;
    const limits = network.limitsFor(request.idleTimeoutMs);
    // Whole milliseconds, because Node keeps a list of timers for each distinct delay.
    const timeLeft = () => ({ ...totalLimit, ms: Math.max(1, Math.ceil(deadline - performance.now())) });
    const outgoing = {
      method,
      path: target.path,
      headers: headerList(headers),
      body,
      idle: limits.idle,
      bodyReader,
      needsAnswer,
    };

    const kept = newConnection
      ? undefined
      : pool.take({ origin: target.origin, identityId: identity?.id }, addresses);
    if (kept) {
      const writtenAt = now();
      const posted = await post(pool, kept, outgoing, timeLeft());
      if (!('failure' in posted)) return outcomeOf(posted, request, kept, target);
      if (posted.wasHungUpOn && now() - writtenAt < maxStaleCloseMs) {
        const ours = await faults.explainSilence(posted.failure);
        return ours ?? { kind: 'unreachable', error: STALE_CONNECTION, wasStale: true };
      }
      // Otherwise the socket turned out to be closed before any of the request left.
      if (posted.wasWritten) return outcomeOf(posted, request, kept, target);
    }
    const fresh = await connect(target, addresses, identity, limits, timeLeft);
    pool.add(fresh);
    return outcomeOf(await post(pool, fresh, outgoing, timeLeft()), request, fresh, target);
  }

  async function attempt(request: SendRequest): Promise<SendOutcome> {
    const deadline = performance.now() + totalLimit.ms;
    const verdict = verdicts.memo(request.url);
    if ('refusal' in verdict) return { kind: 'unreachable', error: verdict.refusal };
    const { target } = verdict;
    const addresses = await network.addressesOf(target);
    if ('error' in addresses) return addresses;
    const bodyReader = bodyReaderFor(request, target);
    const outcome = await postTo(target, addresses, request, deadline, bodyReader).catch((error: unknown) =>
      network.outcomeOfSilence(error, request.identity),
    );
    const statusCode = statusCodeOf(outcome);
    if (!bodyReader || statusCode === undefined) return outcome;
    const [isWanted, isNeeded] = [
      !target.trusted && request.wantsBody?.(statusCode),
      request.needsAnswer?.(statusCode),
    ];
    if (!isWanted && !isNeeded) return outcome;
    const body = await bodyReader.read();
    return { ...outcome, ...(isWanted && { answerBody: body }), ...(isNeeded && { neededBody: body }) };
  }

  return {
    ready: faults.probeAtStart(),
    capacity: descriptors.budget.capacity,
    network,
    async send(request) {
      if (closed) return { kind: 'localFault', error: shutDown };
      descriptors.take();
      const sending = attempt(request).catch(unreachable);
      underWay.add(sending);
      const outcome = await sending;
      underWay.delete(sending);
      descriptors.release();
      return outcome;
    },
    fault(url) {
      return closed ? shutDown : faults.faultAt(() => verdicts.memo(url));
    },
    async close() {
      closed = true;
      await Promise.all(underWay);
      faults.stop();
      await pool.close();
    },
  };
}
