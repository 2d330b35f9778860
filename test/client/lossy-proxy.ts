import { once } from 'node:events';
import { connect, constants, createServer } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { listenOnLoopback } from '../support/ports.js';

export const resetCodes = {
  INTERNAL_ERROR: constants.NGHTTP2_INTERNAL_ERROR,
  CANCEL: constants.NGHTTP2_CANCEL,
};

/**
 * A gRPC proxy that lets each new call take effect and then resets its stream in place of the answer.
 * Only an exact repeat, with the same idempotency key, is answered.
 */
export async function startLossyProxy(target: string, resetCode = resetCodes.INTERNAL_ERROR) {
  const upstream = connect(`http://${target}`).on('error', () => undefined);
  const seen = new Set<string>();
  const sessions = [upstream];

  const server = createServer().on('session', (session) => sessions.push(session));
  server.on('stream', async (stream, headers) => {
    stream.on('error', () => undefined);
    const body = await buffer(stream.iterator({ destroyOnReturn: false }));
    const forwarded = upstream.request(headers).end(body);
    let trailers;
    forwarded.on('trailers', (received) => (trailers = received));
    const [[head], answer] = await Promise.all([once(forwarded, 'response'), buffer(forwarded)]);

    const call = [headers[':path'], headers['idempotency-key'], body.toString('hex')].join();
    if (!seen.has(call)) {
      seen.add(call);
      stream.close(resetCode);
    } else if (trailers) {
      stream.respond(head, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers(trailers)).end(answer);
    } else {
      stream.respond(head, { endStream: true });
    }
  });
  const port = await listenOnLoopback(server);

  return {
    address: `127.0.0.1:${port}`,
    lostAnswers: () => seen.size,
    stop() {
      server.close();
      for (const session of sessions) session.destroy();
    },
  };
}
