import { afterEach, expect, test } from '@jest/globals';
import { Hookline } from '../../clients/typescript/src/index.js';
import { parseEnvelope, verify } from '../../clients/typescript/src/receiver/index.js';
import { useHookline } from '../support/harness.js';
import { resetCodes, startLossyProxy } from './lossy-proxy.js';

const server = useHookline();
let proxy;
afterEach(() => proxy.stop());

test('with every first answer lost, there is one endpoint, one rotation, one test and one deletion', async () => {
  const org = await server.newOrg();
  const inbox = server.receiver.inbox();
  proxy = await startLossyProxy(server.grpcAddress, resetCodes.CANCEL);
  const { webhooks } = new Hookline({ key: org.token, address: proxy.address });

  const created = await webhooks.create({ url: inbox.url });
  const { id } = created.webhook;
  expect((await org.ok('GET', '/v1/webhooks')).webhooks).toMatchObject([{ id }]);

  const rotated = await webhooks.rotateSecret(id);
  const { eventId } = await webhooks.test(id);
  expect(inbox.requests).toHaveLength(1);
  const [{ headers, body }] = inbox.requests;
  expect(headers['webhook-signature'].split(' ')).toHaveLength(2);
  for (const { secret } of [created, rotated]) {
    expect(verify({ secret, headers, body })).toMatchObject({ ok: true, id: eventId, test: true });
  }
  expect(parseEnvelope(body).test).toBe(true);

  const { disabledAt, updatedAt } = await webhooks.disable(id);
  expect([disabledAt, updatedAt]).toEqual([expect.any(Date), disabledAt]);
  await webhooks.delete(id);
  expect([(await org.get(`/v1/webhooks/${id}`)).status, proxy.lostAnswers()]).toEqual([404, 5]);
});
