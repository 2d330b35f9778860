import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Target } from '../../rules/network/url-policy.js';
import { type Dial, dialAny } from '../connect/dial.js';
import { excludesClientCertificate, handshake } from '../connect/handshake.js';
import type { TlsContexts, TlsIdentity } from '../connect/tls-contexts.js';
import { TlsSessions } from '../connect/tls-sessions.js';
import { TimedOut } from '../failure.js';
import { runWithTimeLimit, sooner, type StepLimits, type TimeLimit } from '../time-limit.js';
import { type Connection, createConnection } from './connection.js';

interface Options {
  dial: Dial;
  contexts: TlsContexts;
  /** Milliseconds on a clock that never goes back. */
  now: () => number;
}

/** Returns the function that opens a new connection to one of a target's judged addresses. */
export function createConnector({ dial, contexts, now }: Options) {
  const sessions = new TlsSessions(now);

  return async (
    target: Target,
    addresses: string[],
    identity: TlsIdentity | undefined,
    limits: StepLimits,
    timeLeft: () => TimeLimit,
  ): Promise<Connection> => {
    const { origin, host, port } = target;
    const secureContext = contexts.of(identity);
    const dialOneOf = (candidates: string[]) =>
      runWithTimeLimit(sooner(limits.dial, timeLeft()), (signal) => dialAny(dial, candidates, port, signal));
    const { socket, address } = await dialOneOf(addresses);
    const peer = { origin, address, identityId: identity?.id };
    if (!target.secure) return createConnection(peer, socket);

    const session = sessions.find(peer);
    const startedAt = now();
    const factsOf = (secured: TLSSocket) =>
      session && secured.isSessionReused()
        ? session
        : { verifiedAt: startedAt, excludesClientCertificate: excludesClientCertificate(secured) };
    const secure = (plain: Socket, offered?: typeof session) =>
      handshake(plain, {
        host,
        secureContext,
        limit: sooner(limits.handshake, timeLeft()),
        ticket: offered?.ticket,
        alpn: 'http/1.1',
        onTicket: (ticket, secured) => sessions.keep(peer, { ...factsOf(secured), ticket }),
      });
    const secured = await secure(socket, session).catch(async (error: unknown) => {
      sessions.forget(peer);
      if (!session || error instanceof TimedOut) throw error;
      // Some servers fail on a session that they gave out themselves. No byte of the request has left yet.
      return secure((await dialOneOf([address])).socket);
    });
    return createConnection(peer, secured, factsOf(secured).excludesClientCertificate);
  };
}
