import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import { connect, type SecureContext } from 'node:tls';
import { describeFailure, errorCode, RefusedLastStep, SendFailure, TimedOut } from './failure.js';
import type { TimeLimit } from './time-limit.js';

interface Handshake {
  /** The certificate is checked against this, whichever address was dialled. */
  host: string;
  secureContext: SecureContext;
  limit: TimeLimit;
  /** A session to resume, which must have been verified for this host. */
  ticket: Buffer | undefined;
  /** Hears of each ticket that a verified server gives. */
  onTicket: (ticket: Buffer, wasResumed: boolean) => void;
}

const alertBytes = 7;

/** Starts TLS on an open socket. */
export async function handshake(
  socket: Socket,
  { host, secureContext, limit, ticket, onTicket }: Handshake,
): Promise<Socket> {
  const bytesReadBefore = socket.bytesRead;
  const secured = connect({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    secureContext,
    session: ticket,
    ALPNProtocols: ['http/1.1'],
    // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn the check off.
    rejectUnauthorized: true,
  });
  // A later error reaches the request through the connection's listener.
  secured.on('error', () => undefined);
  secured.on('session', (next: Buffer) => {
    if (secured.authorized) onTicket(next, secured.isSessionReused());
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
