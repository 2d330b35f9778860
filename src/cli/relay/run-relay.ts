import { once } from 'node:events';
import type { Hookline } from '../../../clients/typescript/src/index.js';
import { within } from '../../support/concurrency/waiting.js';
import { createLog } from '../../support/telemetry/log.js';
import { startMetricsServer } from '../../support/telemetry/metrics-server.js';
import { StandardOutput } from '../../support/telemetry/standard-output.js';
import { Relay } from './relay.js';
import type { Source } from './source.js';

const STOP_GRACE_MS = 10_000;
const SCRAPE_WAIT_MS = 2000;
const LAST_LINES_WAIT_MS = 2000;

export interface RelaySettings {
  pollMs: number;
  metricsHost: string;
  metricsPort: number | undefined;
}

/** A relay as a process: with its log, its metrics and health checks, and a stop that no outage can hold up. */
export async function runRelay(
  source: Source,
  hookline: Hookline,
  { pollMs, metricsHost: host, metricsPort: port }: RelaySettings,
  signal: AbortSignal,
): Promise<void> {
  const output = new StandardOutput();
  const log = createLog('info', output);
  const relay = new Relay(source, hookline, log);
  const { registry } = relay.metrics;
  const refresh = async () => {
    await within(SCRAPE_WAIT_MS, relay.countSetAside());
  };
  const probes = { host, registry, refresh, isReady: () => relay.isReady };
  const server = port === undefined ? undefined : await startMetricsServer({ ...probes, port });
  log.info({ metricsUrl: server?.url }, 'The relay has started');

  const running = relay.run(pollMs);
  if (!signal.aborted) await Promise.race([running, once(signal, 'abort')]);
  relay.stop();
  // A batch that is left open is sent again by the next relay, under the same keys.
  await within(
    STOP_GRACE_MS,
    running.then(() => source.close()),
  );
  log.info('Stopped');
  await output.flush(LAST_LINES_WAIT_MS);
}
