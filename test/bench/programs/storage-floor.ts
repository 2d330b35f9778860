// The writes that Hookline cannot do without, and nothing else: no gRPC, keys, routing, slots or jobs.
// As in the server, one transaction and one result write are under way at a time, beside any number of sends.
import { Batcher } from '../../../src/concurrency/batcher.js';
import type { AttemptResult } from '../../../src/store/result-writes.js';
import type { BenchEvent } from '../load/events.js';
import { generate, type Load } from '../load/generate.js';
import { offer } from '../rig/program.js';
import { insertRows, newId, newRows, openBenchStore, type Rows } from '../rig/rows.js';
import { createSignedPost } from '../rig/signing.js';

// The server's own group sizes, from its Acceptor and Recorder.
const EMIT_GROUPS = { maxWeight: 3 * 2 ** 20, weigh: ({ dataJson }: BenchEvent) => dataJson.length + 2048 };
const RESULT_GROUPS = { maxWeight: 500 };

async function start({ origin, mongoUri }: { origin: string; mongoUri: string }) {
  const store = await openBenchStore(mongoUri);
  const post = createSignedPost(origin);
  const workerId = newId('wrk', new Date());
  let claims = 0;
  let roundTrips = 0;
  store.onRoundTrip(() => roundTrips++);

  const results = new Batcher<AttemptResult>((group) => store.queue.record(group, new Date()), RESULT_GROUPS);

  async function deliver(url: string, { event, delivery }: Rows): Promise<void> {
    const startedAt = new Date();
    await post(url, event._id, event.body);
    const durationMs = Date.now() - startedAt.getTime();
    await results.add({
      delivery,
      attempt: { series: 1, number: 1, startedAt, durationMs, statusCode: 204 },
      next: { status: 'delivered', statusCode: 204 },
    });
  }

  const emits = new Batcher<BenchEvent>(async (group) => {
    const open = { workerId, claim: ++claims, startedAt: new Date() };
    const rows = group.map((event) => newRows(event, open.startedAt, open));
    await insertRows(store, rows);
    // A failure is left unhandled, which ends this process and with it the run.
    group.forEach(({ target }, index) => void deliver(target.url, rows[index]!));
  }, EMIT_GROUPS);

  return {
    run: (load: Load) => generate(load, (events) => Promise.all(events.map((event) => emits.add(event)))),
    roundTrips: () => roundTrips,
  };
}

export type StartStorageFloor = typeof start;
offer(start);
