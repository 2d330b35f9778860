import { Counter, Gauge, Registry } from 'prom-client';

interface Readings {
  lagSeconds(): number;
  heldBackOrgs(): number;
  isActive(): boolean;
}

export function createRelayMetrics(readings: Readings) {
  const registry = new Registry();
  const registers = [registry];
  function gauge(name: string, help: string, read: () => number): void {
    const metric: Gauge = new Gauge({ name, help, registers, collect: () => metric.set(read()) });
  }

  gauge('hookline_relay_lag_seconds', 'The age of the first waiting row.', () => readings.lagSeconds());
  gauge('hookline_relay_held_back_orgs', 'Orgs that wait for a retry.', () => readings.heldBackOrgs());
  gauge('hookline_relay_active', '1 if this relay holds the lease, or consumes its queue.', () =>
    Number(readings.isActive()),
  );
  const rows = new Counter({
    name: 'hookline_relay_rows_total',
    help: 'Rows that were emitted and deleted, or set aside.',
    labelNames: ['result'],
    registers,
  });
  for (const result of ['emitted', 'set_aside']) rows.inc({ result }, 0);
  const setAsideRows = new Gauge({
    name: 'hookline_relay_set_aside_rows',
    help: 'Rows that are set aside now.',
    registers,
  });
  return { registry, rows, setAsideRows };
}
