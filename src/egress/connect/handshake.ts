import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import { connect, type SecureContext, type TLSSocket } from 'node:tls';
import { describeFailure, errorCode, RefusedLastStep, SendFailure, TimedOut } from '../failure.js';
import type { TimeLimit } from '../time-limit.js';

interface Handshake {
  /** The certificate is checked against this, whichever address was dialled. */
  host: string;
  secureContext: SecureContext;
  limit: TimeLimit;
  /** A session to resume, which must have been verified for this host. */
  ticket?: Buffer;
  /** The application protocol to announce. */
  alpn?: string;
  /** Hears of each ticket that a verified server gives. */
  onTicket?: (ticket: Buffer, secured: TLSSocket) => void;
}

const alertBytes = 7;

/**
 * Whether a full handshake has ruled out a client certificate. Under TLS 1.2 a server can renegotiate to ask for one, but
 * Node lacks the post-handshake authentication of TLS 1.3. A client learns the server's signature algorithms only when asked.
 */
export function excludesClientCertificate(secured: TLSSocket): boolean {
  return secured.getProtocol() === 'TLSv1.3' && secured.getSharedSigalgs().length === 0;
}

/** Starts TLS on an open socket. */
export async function handshake(
  socket: Socket,
  { host, secureContext, limit, ticket, alpn, onTicket }: Handshake,
): Promise<TLSSocket> {
  const bytesReadBefore = socket.bytesRead;
  const secured = connect({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    secureContext,
    session: ticket,
    ALPNProtocols: alpn === undefined ? undefined : [alpn],
    // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn the check off.
    rejectUnauthorized: true,
  });
  // A later error reaches the request through the connection's listener.
  secured.on('error', () => undefined);
  secured.on('session', (next: Buffer) => {
    if (secured.authorized) onTicket?.(next, secured);
  });
  const timer = setTimeout(() => secured.destroy(new TimedOut(limit.message)), limit.ms);
  try {
    await once(secured, 'secureConnect');
    return secured;
  } catch (error) {
    // TLS 1.2 has one alert for a missing client certificate and for having no cipher in common.
    // In the second case the alert is all that the server sends.
    const gotPastHello = socket.bytesRead - bytesReadBefore > alertBytes;
    secured.destroy();
    if (error instanceof TimedOut) throw error;
    if (gotPastHello && errorCode(error)?.endsWith('_ALERT_HANDSHAKE_FAILURE')) throw new RefusedLastStep();
    throw new SendFailure(describeFailure(error, 'The TLS handshake failed'), { cause: error });
  } finally {
    clearTimeout(timer);
  }
}
