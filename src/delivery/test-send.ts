import { pause } from '../concurrency/waiting.js';
import { ENDPOINT_DELETED } from '../rules/delivery-state.js';
import { buildEnvelope } from '../rules/envelope.js';
import { after, HOUR, SECOND } from '../rules/time.js';
import type { TestResult, TestSend } from '../store/test-sends.js';
import type { Context } from '../context.js';
import type { SignedSend } from '../destinations/http.js';

// The longest send, and a little for a worker to take it.
const PATIENCE_MS = 36 * SECOND;
const MAX_POLL_MS = 500;

const FETCHABLE_MS = HOUR;

/** Has a worker carry out a stored test, and waits for the result. If none comes in time, the test is removed. */
export async function awaitTestResult(
  { store, waker }: Context,
  id: string,
): Promise<TestResult | undefined> {
  const deadline = performance.now() + PATIENCE_MS;
  await waker.wake('test', { id });
  for (let pollMs = 25; performance.now() < deadline; pollMs *= 1.5) {
    await pause(Math.min(pollMs, MAX_POLL_MS));
    const test = await store.testSends.get(id);
    if (!test || test.result) return test?.result;
  }
  await store.testSends.remove(id);
  return undefined;
}

async function dataOfTest({ store }: Context, { eventType }: TestSend): Promise<string> {
  return (await store.eventTypes.get(eventType))?.example ?? '{}';
}

/** A recent test's event, for a thin endpoint to fetch as it would any other. */
export async function findTestEvent(context: Context, orgId: string, id: string) {
  const test = await context.store.testSends.get(id);
  if (test?.orgId !== orgId || after(test.createdAt, FETCHABLE_MS) <= context.clock.now()) return undefined;
  const { eventType: type, createdAt } = test;
  const event = { _id: id, orgId, type, timestamp: createdAt, deliveryCount: 0, createdAt };
  return { event, dataJson: await dataOfTest(context, test) };
}

/** The test job. */
export async function carryOutTestSend(context: Context, send: SignedSend, id: string): Promise<undefined> {
  const { store, clock } = context;
  const test = await store.testSends.take(id);
  if (!test || after(test.createdAt, PATIENCE_MS) <= clock.now()) return;
  const [endpoint, dataJson] = await Promise.all([
    store.endpoints.get(test.orgId, test.endpointId),
    dataOfTest(context, test),
  ]);
  const head = { id, type: test.eventType, timestamp: test.createdAt, test: true } as const;
  const { outcome, durationMs } = endpoint
    ? await send(endpoint, head, buildEnvelope(head, dataJson))
    : { outcome: { error: ENDPOINT_DELETED }, durationMs: 0 };
  await store.testSends.report(id, { outcome, durationMs });
}
