import type { Uses } from '../context.js';
import { mayManageEndpoints } from '../rules/access/tokens.js';
import { ENDPOINT_DELETED, ENDPOINT_DISABLED } from '../rules/delivery/delivery-state.js';
import { buildEnvelope } from '../rules/delivery/envelope.js';
import { isStale } from '../rules/delivery/snapshot-age.js';
import { after, HOUR, SECOND } from '../rules/time.js';
import { openResponse, responseKeyringOf } from '../store/deliveries/response-key.js';
import {
  disabledReasonOf,
  isPushed,
  wasEditedBetween,
  type Endpoint,
} from '../store/endpoints/endpoint-row.js';
import type { TestResult, TestSend } from '../store/endpoints/test-sends.js';
import { sleep } from '../support/concurrency/waiting.js';
import type { Answer, DestinationOf, Unsendable } from './destination.js';

// The longest send, and a little for a worker to take it.
const RESULT_LIMIT_MS = 36 * SECOND;
const MAX_POLL_MS = 500;

export const PULLED_TEST_LIMIT_MS = 30 * SECOND;
const NOT_PULLED: TestResult = {
  outcome: { kind: 'unreachable', error: 'The test was not pulled and acknowledged within 30 seconds' },
  durationMs: PULLED_TEST_LIMIT_MS,
};

const FETCHABLE_MS = HOUR;

/** The body of the answer to a test, for as long as its endpoint keeps responses. */
async function responseBodyOf({ store }: Uses<'store'>, { _id, orgId, endpointId, result }: TestSend) {
  if (!result?.response) return undefined;
  const endpoint = await store.endpoints.get(orgId, endpointId);
  const keyring = endpoint && responseKeyringOf(store.endpoints.credentialsOf(endpoint));
  return openResponse(keyring, result.response, _id);
}

/** Has a stored test carried out, and waits for the result. If no worker gives one in time, the test is removed. */
export async function awaitTestResult(
  context: Uses<'store' | 'waker'>,
  id: string,
): Promise<(TestResult & { responseBody?: string }) | undefined> {
  const { store, waker } = context;
  const ordered = await store.testSends.get(id);
  if (!ordered) return undefined;
  const deadline = performance.now() + (ordered.pull ? PULLED_TEST_LIMIT_MS : RESULT_LIMIT_MS);
  await (ordered.pull ? waker.wakePulls(ordered) : waker.wake('test', { id }));
  for (let pollMs = 25; performance.now() < deadline; pollMs *= 1.5) {
    await sleep(Math.min(pollMs, MAX_POLL_MS));
    const test = await store.testSends.get(id);
    if (!test) return undefined;
    if (test.result) return { ...test.result, responseBody: await responseBodyOf(context, test) };
  }
  await (ordered.pull ? store.testSends.report(id, NOT_PULLED) : store.testSends.remove(id));
  return ordered.pull && NOT_PULLED;
}

async function dataOfTest(
  { store }: Uses<'store'>,
  { eventType }: Pick<TestSend, 'eventType'>,
): Promise<string> {
  return (await store.eventTypes.get(eventType))?.example ?? '{}';
}

/** A recent test's event, for a thin endpoint to fetch as it would any other. */
export async function findTestEvent(context: Uses<'store' | 'clock'>, orgId: string, id: string) {
  const test = await context.store.testSends.get(id);
  if (test?.orgId !== orgId || after(test.createdAt, FETCHABLE_MS) <= context.clock.now()) return undefined;
  const { eventType: type, createdAt } = test;
  const event = { _id: id, orgId, type, timestamp: createdAt, deliveryCount: 0, createdAt };
  return { event, dataJson: await dataOfTest(context, test) };
}

/** The event of a test: its type's example in the catalog, marked as a test. */
export async function testEventOf(
  context: Uses<'store'>,
  test: Pick<TestSend, '_id' | 'eventType' | 'createdAt'>,
) {
  const head = { id: test._id, type: test.eventType, timestamp: test.createdAt, test: true } as const;
  return { head, envelope: buildEnvelope(head, await dataOfTest(context, test)) };
}

/** Whether a test may go to the endpoint. It may to a disabled one, as long as its key could enable it again. */
export async function isTestable(
  { store, clock }: Uses<'store' | 'clock'>,
  endpoint: Endpoint,
): Promise<boolean> {
  if (endpoint.status === 'active' && !disabledReasonOf(endpoint, clock.now())) return true;
  const [key, org] = await Promise.all([store.keys.withId(endpoint.keyId), store.orgs.get(endpoint.orgId)]);
  // Nothing can be pulled from a disabled endpoint.
  return isPushed(endpoint) && !!org && !!key && mayManageEndpoints(key, clock.now());
}

/** The test job. */
export async function carryOutTestSend(
  context: Uses<'store' | 'clock'>,
  destinationOf: DestinationOf,
  id: string,
): Promise<undefined> {
  const { store, clock } = context;
  const test = await store.testSends.take(id);
  if (!test) return;
  const event = await testEventOf(context, test);

  // Preparing can take long, so like any request a test leaves only on a young snapshot that has seen no edit since.
  let ready:
    { endpoint: Endpoint; prepared: { draft: unknown } | Unsendable; preparedMs: number } | undefined;
  while (after(test.createdAt, RESULT_LIMIT_MS) > clock.now()) {
    const readAt = clock.monotonicMs();
    const endpoint = await store.endpoints.get(test.orgId, test.endpointId);
    if (!endpoint || !(await isTestable(context, endpoint))) {
      const error = endpoint ? ENDPOINT_DISABLED : ENDPOINT_DELETED;
      await store.testSends.report(id, { outcome: { kind: 'unreachable', error }, durationMs: 0 });
      return;
    }
    const destination = destinationOf(endpoint);
    if (!ready || wasEditedBetween(ready.endpoint, endpoint)) {
      const preparingSince = performance.now();
      const prepared = await destination.prepare({ endpoint, ...event });
      if (!prepared) return;
      ready = { endpoint, prepared, preparedMs: performance.now() - preparingSince };
    }
    const { prepared, preparedMs } = ready;
    if (isStale(clock, readAt) && 'draft' in prepared) continue;
    const start = performance.now() - preparedMs;
    const answer = 'draft' in prepared ? ((await destination.send([prepared.draft]))[0] as Answer) : prepared;
    await store.testSends.report(id, { ...answer, durationMs: Math.round(performance.now() - start) });
    return;
  }
}
