import type { Server, ServerResponse } from 'node:http';

/**
 * Returns a function that closes all connections once the running requests have finished, or after `limitMs`.
 * Node alone would wait for connections that are kept alive or have sent nothing yet.
 */
export function drainer(server: Server, limitMs: number): () => void {
  let running = 0;
  let draining = false;
  const closeIfQuiet = () => {
    if (draining && running === 0) server.closeAllConnections();
  };
  server.prependListener('request', (_, response: ServerResponse) => {
    running++;
    response.once('close', () => {
      running--;
      closeIfQuiet();
    });
  });
  return () => {
    draining = true;
    const limit = setTimeout(() => server.closeAllConnections(), limitMs).unref();
    server.once('close', () => clearTimeout(limit));
    closeIfQuiet();
  };
}
