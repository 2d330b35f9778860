import { Counter, Gauge, Histogram, Registry } from 'prom-client';

const buckets = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

export type Metrics = ReturnType<typeof createMetrics>;

/** No label names an org or an endpoint: there are too many, and they are not the scraper's business. */
export function createMetrics() {
  const registry = new Registry();
  const named = (name: string, help: string) => ({ name: `hookline_${name}`, help, registers: [registry] });
  return {
    registry,
    calls: new Histogram({
      ...named('call_duration_seconds', 'API calls by method and error code'),
      labelNames: ['method', 'code'],
      buckets,
    }),
    emits: new Counter({
      ...named('emits_total', 'Emitted events by result: stored, duplicate or an error code'),
      labelNames: ['result'],
    }),
    attempts: new Counter({
      ...named(
        'attempts_total',
        'Attempts by outcome: delivered, rejected, error, local_fault, withheld, interrupted or unreported',
      ),
      labelNames: ['outcome'],
    }),
    localFaults: new Counter(
      named('local_faults_total', 'Times that a fault of our own kept attempts from being begun'),
    ),
    resultsRefused: new Counter(
      named('results_refused_total', 'Results of attempts that the database would not store'),
    ),
    attemptDuration: new Histogram({ ...named('attempt_duration_seconds', 'How long sends took'), buckets }),
    deliveryLatency: new Histogram({
      ...named('delivery_latency_seconds', 'From storing a delivery to the end of its first attempt'),
      buckets: [...buckets, 60, 300, 1800],
    }),
    mails: new Counter({
      ...named(
        'mails_total',
        'Tries to mail a notice by result: sent, stale, or the problem that stopped it',
      ),
      labelNames: ['result'],
    }),
    backlog: new Gauge(named('backlog', 'Deliveries waiting for an attempt, counted up to a million')),
    oldestDue: new Gauge(named('oldest_due_age_seconds', 'How long the most overdue delivery has been due')),
    databaseUp: new Gauge(named('database_up', '1 while MongoDB answers')),
    clockSkew: new Gauge(
      named('clock_skew_seconds', "How far this machine's clock is ahead of the database's"),
    ),
    roundTrips: new Counter(named('database_round_trips_total', 'Commands sent to MongoDB')),
  };
}
