// An attempt is counted, and a pause or a cancellation comes before the worker hears that it was.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import { startHoldingProxy } from '../support/holding-proxy.js';
import { poll } from '../support/poll.js';

const api = useHookline({ env: { HOOKLINE_ROLES: 'api,gateway' } });

let proxy, worker, packer;
beforeAll(async () => {
  proxy = await startHoldingProxy(api.uri);
  worker = await api.startPeer({
    uri: proxy.uri,
    env: { HOOKLINE_ROLES: 'api,worker,gateway', HOOKLINE_METRICS_PORT: '0' },
  });
  // Started after the worker, and so sure to have seen it.
  packer = await api.startPeer({ tuning: { offersParcels: true } });
});
afterAll(async () => {
  await packer.stop();
  await worker.stop();
  proxy.close();
});

/** Each resolves, with the function that lets the worker go on, once the count has been committed. */
const counts = {
  async 'a first attempt'({ org }) {
    const held = proxy.holdAnswerToNext('insert', 'held.back');
    const emitting = org.at(worker.httpUrl).emit('held.back');
    return { release: await held, emitting };
  },
  async 'an attempt from a parcel'({ org }) {
    const held = proxy.holdAnswerToNext('update', 'parcels', 'ofParcel');
    const emitting = org.at(packer.httpUrl).emit();
    return { release: await held, emitting };
  },
  async 'an attempt from a lane'({ org, webhook }) {
    await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, { maxConcurrency: 5 });
    const held = proxy.holdAnswerToNext('update', 'deliveries', org.orgId, 'claim');
    const emitting = org.emit();
    return { release: await held, emitting };
  },
};

const withheldSoFar = async () =>
  Number(
    /outcome="withheld"\} (\d+)/.exec(await (await fetch(`${worker.metricsUrl}/metrics`)).text())?.[1] ?? 0,
  );

describe.each(Object.entries(counts))('%s', (_name, count) => {
  async function interrupt(endpoint, stop) {
    const before = await withheldSoFar();
    const { release, emitting } = await count(endpoint);
    const [event] = (await endpoint.org.ok('GET', '/v1/events')).events;
    await stop(event);
    release();
    await emitting;
    await poll(() => withheldSoFar()).toBeGreaterThan(before);
    return event;
  }

  test('is given back for a pause, and sent as attempt 1 afterwards', async () => {
    const endpoint = await api.newEndpoint();
    const { org, inbox, webhook } = endpoint;
    const event = await interrupt(endpoint, () => org.ok('POST', `/v1/webhooks/${webhook.id}/pause`));
    const waiting = await org.delivery(webhook, event, ({ nextAttemptAt }) => nextAttemptAt);
    expect([waiting.attemptCount, waiting.attempts, inbox.ids]).toEqual([0, [], []]);
    await org.ok('POST', `/v1/webhooks/${webhook.id}/resume`);
    expect(await org.delivery(webhook, event)).toMatchObject({
      status: 'delivered',
      attempts: [{ number: 1 }],
    });
    expect(inbox.ids).toEqual([event.id]);
  });

  test('never leaves if its event is cancelled', async () => {
    const endpoint = await api.newEndpoint();
    const { org, inbox, webhook } = endpoint;
    const event = await interrupt(endpoint, ({ id }) => org.ok('POST', `/v1/events/${id}/cancel`));
    expect(await org.delivery(webhook, event)).toMatchObject({
      status: 'failed',
      lastError: 'The event was cancelled',
      attemptCount: 0,
    });
    expect(inbox.ids).toEqual([]);
  });
});
