import { createSecureContext } from 'node:tls';
import ms from 'ms';
import { isPublicAddress, type Nat64Prefix } from '../rules/address-policy.js';
import { judgeStoredUrl, type Target } from '../rules/url-policy.js';
import type { Outcome } from '../rules/delivery-state.js';
import { type Connection, createConnection } from './connection.js';
import { ConnectionPool } from './connection-pool.js';
import { type Dial, dialAny, dialDirectly } from './dial.js';
import { describeFailure } from './failure.js';
import { handshake } from './handshake.js';
import { createAddressJudge } from './judged-addresses.js';
import { post } from './post.js';
import { dialThroughProxy } from './proxy.js';
import { createHeaderList } from './request-headers.js';
import type { Resolver } from './resolver.js';
import { sooner, type TimeLimit, within } from './time-limit.js';

export type { Resolver };

export interface SenderOptions {
  /** Normalised origins to which the scheme, port, host and address rules do not apply. */
  allowedOrigins: ReadonlySet<string>;
  /** A CONNECT proxy that carries every attempt. */
  proxyUrl?: string;
  /** The `User-Agent`. A name with no version gets Hookline's. */
  userAgent?: string;
  /** The network's own NAT64 prefix. An address under it is judged by the IPv4 address inside. */
  nat64Prefix?: Nat64Prefix;
  /** Resolves every host. By default DNS does, and the system's resolver for allowed origins. */
  resolver?: Resolver;
  /** PEM certificates to trust instead of Node's authorities. */
  ca?: string;
  idleTimeoutMs?: number;
  totalTimeoutMs?: number;
  /** Judges DNS answers. With `dial`, it lets a test stand a loopback server in for a public host. */
  isPublic?: (address: string) => boolean;
  /** Opens connections when there is no proxy. */
  dial?: Dial;
  /** The clock, in milliseconds, by which DNS answers expire. */
  now?: () => number;
}

export interface SendRequest {
  url: string;
  /** `Accept`, `Content-Type` and `User-Agent` are added unless they are here. */
  headers: Record<string, string>;
  body: Buffer;
}

export interface Sender {
  /** POSTs the body at most once and follows no redirect. Never rejects. */
  send(request: SendRequest): Promise<Outcome>;
  /** Lets the sends under way finish, then closes every connection. */
  close(): Promise<void>;
}

export function createSender(options: SenderOptions): Sender {
  const { allowedOrigins, proxyUrl, ca, idleTimeoutMs = 10_000, totalTimeoutMs = 30_000 } = options;
  const timedOut = (step: string) => ({
    ms: idleTimeoutMs,
    message: `${step} timed out after ${ms(idleTimeoutMs)}`,
  });
  const idle = {
    ms: idleTimeoutMs,
    message: `The request timed out: the connection was idle for ${ms(idleTimeoutMs)}`,
  };
  const total = {
    ms: totalTimeoutMs,
    message: `The request timed out: no answer came within ${ms(totalTimeoutMs)}`,
  };
  const dialLimit = timedOut(proxyUrl ? 'Connecting through the egress proxy' : 'Connecting');
  const handshakeLimit = timedOut('The TLS handshake');

  const dial = proxyUrl ? dialThroughProxy(proxyUrl, ca) : (options.dial ?? dialDirectly);
  const secureContext = createSecureContext({ ca });
  const judgedAddresses = createAddressJudge({
    resolver: options.resolver,
    isPublic: options.isPublic ?? ((address) => isPublicAddress(address, options.nat64Prefix)),
    limit: sooner(timedOut('The DNS lookup'), total),
    now: options.now ?? (() => performance.now()),
  });
  const headerList = createHeaderList(options.userAgent);
  const pool = new ConnectionPool();
  const underWay = new Set<Promise<Outcome>>();
  let closed = false;

  async function connect(
    target: Target,
    addresses: string[],
    timeLeft: () => TimeLimit,
  ): Promise<Connection> {
    const { socket, address } = await within(sooner(dialLimit, timeLeft()), (signal) =>
      dialAny(dial, addresses, target.port, signal),
    );
    const secure = (signal: AbortSignal) => handshake(socket, target.host, secureContext, signal);
    const stream = target.secure ? await within(sooner(handshakeLimit, timeLeft()), secure) : socket;
    const connection = createConnection(target.origin, address, stream, idle);
    pool.add(connection);
    return connection;
  }

  async function attempt({ url, headers, body }: SendRequest): Promise<Outcome> {
    const deadline = performance.now() + totalTimeoutMs;
    // Whole milliseconds, because Node keeps a list of timers for each distinct delay.
    const timeLeft = () => ({ ...total, ms: Math.max(1, Math.ceil(deadline - performance.now())) });
    const verdict = judgeStoredUrl(url, allowedOrigins);
    if ('refusal' in verdict) return { error: verdict.refusal };
    const { target } = verdict;
    const addresses = await judgedAddresses(target);
    const request = { path: target.path, headers: headerList(headers), body };

    const kept = pool.take(target.origin, addresses);
    if (kept) {
      const { outcome, written } = await post(pool, kept, request, timeLeft());
      // Otherwise the socket turned out to be closed before any of the request left.
      if (written) return outcome;
    }
    const fresh = await connect(target, addresses, timeLeft);
    return (await post(pool, fresh, request, timeLeft())).outcome;
  }

  return {
    async send(request) {
      if (closed) return { error: 'The sender has shut down' };
      const outcome = attempt(request).catch((error: unknown) => ({ error: describeFailure(error) }));
      underWay.add(outcome);
      await outcome;
      underWay.delete(outcome);
      return outcome;
    },
    async close() {
      closed = true;
      await Promise.all(underWay);
      await pool.close();
    },
  };
}
