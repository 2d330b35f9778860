import { fastify } from 'fastify';
import { collectDefaultMetrics } from 'prom-client';
import type { Metrics } from './metrics.js';

export interface MetricsServerOptions {
  host: string;
  port: number;
  metrics: Metrics;
  /** Brings the gauges that are read from the database up to date. */
  refresh: () => Promise<void>;
  isReady: () => boolean;
}

/** Also answers health checks, since a process that is only a worker has no other port. */
export async function startMetricsServer({ host, port, metrics, refresh, isReady }: MetricsServerOptions) {
  const { registry } = metrics;
  collectDefaultMetrics({ register: registry });
  const app = fastify({ forceCloseConnections: true });
  app.get('/metrics', async (_request, reply) => {
    await refresh();
    return reply.type(registry.contentType).send(await registry.metrics());
  });
  app.get('/healthz', () => 'ok');
  app.get('/readyz', (_request, reply) => (isReady() ? reply.send('ok') : reply.code(503).send('not ready')));
  const url = await app.listen({ host, port });
  return { url, close: () => app.close() };
}
