import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import { connect, type SecureContext } from 'node:tls';
import { describeFailure, SendFailure } from './failure.js';

/** Starts TLS on an open socket, checking the certificate against `host` whichever address was dialled. */
export async function handshake(
  socket: Socket,
  host: string,
  secureContext: SecureContext,
  signal: AbortSignal,
): Promise<Socket> {
  const secured = connect({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    secureContext,
    ALPNProtocols: ['http/1.1'],
    // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn the check off.
    rejectUnauthorized: true,
  });
  // A later error reaches the request through undici's listener.
  secured.on('error', () => undefined);
  try {
    await once(secured, 'secureConnect', { signal });
    return secured;
  } catch (error) {
    secured.destroy();
    throw new SendFailure(describeFailure(error, 'The TLS handshake failed'));
  }
}
