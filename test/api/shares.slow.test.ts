import { connect as connectHttp2 } from 'node:http2';
import { connect } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import { expectError, times } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';

describe('with time to wait', () => {
  const hookline = useHookline({ env: { HOOKLINE_METRICS_PORT: '0' }, tuning: { queueMs: 35_000 } });

  test.each([
    [128, 'portal links', ({ org }) => org.post('/v1/portal-links', {})],
    [
      64,
      'edits of one endpoint',
      ({ org, webhook }, n) => org.patch(`/v1/webhooks/${webhook.id}`, { description: `${n}` }),
    ],
  ])('%d %s at once all succeed', async (count, _, change) => {
    const endpoint = await hookline.newEndpoint();
    const answers = await Promise.all(times(count, (n) => change(endpoint, n)));
    expect(answers.filter(({ status }) => status >= 300).map(({ text }) => text)).toEqual([]);
  });

  test("the time that a pull waits is not counted as the call's duration", async () => {
    const { consumer } = await (await hookline.newOrg()).registerPull();
    await consumer.pull({ waitSeconds: 3 });
    const metrics = await (await fetch(new URL('/metrics', hookline.metricsUrl))).text();
    expect(metrics).toMatch(
      /^hookline_call_duration_seconds_bucket\{le="2.5",method="PullMessages",code="ok"\} 1$/m,
    );
  });

  // Too few to fill an org's share while they are being made, so only those that stay unread can fill it.
  const PAGES_AT_ONCE = 5;

  /**
   * Asks for pages of 3 MB and reads none, until the org's next page is refused. How many that takes depends on how
   * many the kernel's buffers swallow. The refusals end with those connections.
   */
  async function expectUnreadAnswersToCount(askWithoutReading, codeOfRead) {
    const [org, other] = [await hookline.newOrg(), await hookline.newOrg()];
    for (const each of [org, org, org, other]) await each.emit('a', 'x'.repeat(1_000_000));
    const connections = [];
    try {
      await poll(() => (connections.push(askWithoutReading(org.token)), codeOfRead(org))).toBe('overloaded');
      expect(await codeOfRead(other)).toBeUndefined();
    } finally {
      for (const connection of connections) connection.destroy();
    }
    await poll(() => codeOfRead(org)).toBeUndefined();
  }

  test("gRPC: answers that nobody reads count against their org's memory", async () => {
    const grpc = connectGrpc(hookline.grpcAddress);
    const headers = {
      ':method': 'POST',
      ':path': '/hookline.v1.EventService/ListEvents',
      'content-type': 'application/grpc',
    };
    await expectUnreadAnswersToCount(
      (token) => {
        const session = connectHttp2(`http://${hookline.grpcAddress}`);
        times(PAGES_AT_ONCE, () =>
          session.request({ ...headers, authorization: `Bearer ${token}` }).end(Buffer.alloc(5)),
        );
        return session;
      },
      ({ token }) =>
        grpc.call(token, 'listEvents').then(
          () => undefined,
          ({ code }) => code,
        ),
    ).finally(grpc.close);
  });

  test('REST: so they do at the gateway', () =>
    expectUnreadAnswersToCount(
      (token) => {
        const socket = connect(Number(new URL(hookline.httpUrl).port), '127.0.0.1');
        socket.write(
          `GET /v1/events HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${token}\r\n\r\n`.repeat(
            PAGES_AT_ONCE,
          ),
        );
        return socket;
      },
      async (org) => (await org.get('/v1/events')).body.error?.code,
    ));
});

describe('with hardly any', () => {
  const hookline = useHookline({ tuning: { queueMs: 200 } });

  test('while a change of an org is stuck, its next is overloaded, and nobody else waits', async () => {
    const { admin, db } = hookline;
    const { org, webhook } = await hookline.newEndpoint();
    const [other, service] = [await hookline.newEndpoint(), await admin.newServiceKey()];
    const session = db.client.startSession();
    session.startTransaction();
    await db.collection('endpoints').updateOne({ _id: webhook.id }, { $set: { held: true } }, { session });

    const edits = times(2, () => org.patch(`/v1/webhooks/${webhook.id}`, { description: 'a' }));
    const refused = await Promise.race(edits);
    expectError(refused, 429, 'overloaded');
    expect(refused.headers.get('retry-after')).toBe('1');
    const others = await Promise.all([
      service.post('/v1/portal-links', { orgId: org.orgId }),
      service.post('/v1/portal-links', { orgId: other.org.orgId }),
      admin.patch(`/v1/orgs/${org.orgId}`, { name: 'Renamed' }),
      org.get('/v1/webhooks'),
      org.post('/v1/events', { type: 'a', data: {} }),
    ]);
    expect(others.map(({ status }) => status)).toEqual([429, 201, 200, 200, 202]);

    await session.endSession();
    expect((await Promise.all(edits)).map(({ status }) => status).sort()).toEqual([200, 429]);
  });
});
