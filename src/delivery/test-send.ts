import { pause } from '../concurrency/waiting.js';
import { ENDPOINT_DELETED } from '../rules/delivery-state.js';
import { buildEnvelope } from '../rules/envelope.js';
import { Refusal } from '../rules/errors.js';
import { after, SECOND } from '../rules/time.js';
import type { Lane } from '../store/delivery-row.js';
import type { TestResult } from '../store/test-sends.js';
import type { Context } from './context.js';
import type { SignedSend } from './signed-send.js';

// The longest send, and a little for a worker to take it.
const PATIENCE_MS = 36 * SECOND;
const MAX_POLL_MS = 500;

/** Has a worker send a test, since only workers are meant to reach the outside, and waits for the result. */
export async function requestTestSend(
  { store, clock, newId, waker }: Context,
  lane: Lane,
  eventType: string,
): Promise<TestResult & { eventId: string }> {
  const id = newId('evt', clock.now());
  const deadline = performance.now() + PATIENCE_MS;
  await store.testSends.insert({ _id: id, ...lane, eventType, expiresAt: after(clock.now(), PATIENCE_MS) });
  try {
    await waker.wake('test', { id });
    for (let pollMs = 25; performance.now() < deadline; pollMs *= 1.5) {
      await pause(Math.min(pollMs, MAX_POLL_MS));
      const result = (await store.testSends.get(id))?.result;
      if (result) return { ...result, eventId: id };
    }
    throw new Refusal('unavailable', 'No worker carried out the test in time');
  } finally {
    await store.testSends.remove(id);
  }
}

/** The test job. */
export async function carryOutTestSend(
  { store, clock }: Context,
  send: SignedSend,
  id: string,
): Promise<undefined> {
  const test = await store.testSends.take(id);
  if (!test || test.expiresAt <= clock.now()) return;
  const [endpoint, type] = await Promise.all([
    store.endpoints.get(test.orgId, test.endpointId),
    store.eventTypes.get(test.eventType),
  ]);
  const head = { id, type: test.eventType, timestamp: clock.now() };
  const { outcome, durationMs } = endpoint
    ? await send(endpoint, head, buildEnvelope(head, type?.example ?? '{}'))
    : { outcome: { error: ENDPOINT_DELETED }, durationMs: 0 };
  await store.testSends.report(id, { outcome, durationMs });
}
