import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import { connect, type SecureContext } from 'node:tls';
import { describeFailure, errorCode, SendFailure } from './failure.js';

const refusedLastStep =
  'The server refused the last step of the TLS handshake, so it probably requires a client certificate';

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
  // A later error reaches the request through the connection's listener.
  secured.on('error', () => undefined);
  // TLS 1.2 has one alert for a missing client certificate and for having no cipher in common.
  // Only the first comes after keys have been derived.
  const progress = { hasKeys: false };
  secured.once('keylog', () => (progress.hasKeys = true));
  try {
    await once(secured, 'secureConnect', { signal });
    return secured;
  } catch (error) {
    secured.destroy();
    if (progress.hasKeys && errorCode(error)?.endsWith('_ALERT_HANDSHAKE_FAILURE'))
      throw new SendFailure(refusedLastStep);
    throw new SendFailure(describeFailure(error, 'The TLS handshake failed'));
  }
}
