import { describe, expect, test } from '@jest/globals';
import { businessData } from '../../bench/load/business-events.js';
import { MINUTE } from '../../src/rules/time.js';
import { OrgKeys } from '../../src/store/encryption/org-keys.js';
import { Dictionaries } from '../../src/store/events/dictionaries.js';
import { keyring } from '../support/environment.js';
import { expectError, times } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';

const hookline = useHookline({ skipsWaits: true });
const rowsOf = (name: string) => hookline.db.collection(name);
const rowOf = (name: string, _id: string) => rowsOf(name).findOne({ _id }, { promoteBuffers: true });

/** Puts one row's box in another row. Returns the function that undoes it. */
async function move(name: string, field: string, fromId: string, toId: string) {
  const [from, to] = await Promise.all([rowOf(name, fromId), rowOf(name, toId)]);
  const set = (box) => rowsOf(name).updateOne({ _id: toId }, { $set: { [field]: box } });
  await set(from[field]);
  return () => set(to[field]);
}

describe('an event whose data is of another row', () => {
  /** Three events wait at an endpoint, and the second is damaged. */
  async function withDamaged(org, webhook) {
    await org.ok('POST', `/v1/webhooks/${webhook.id}/pause`);
    const ids = await org.emitKeyed(['k', 'k', 'k']);
    const repair = await move('events', 'sealed', ids[0], ids[1]);
    await org.ok('POST', `/v1/webhooks/${webhook.id}/resume`);
    return { ids, repair };
  }

  async function expectPutOff(org, webhook, id) {
    await hookline.logged('"error"', 'cannot be decrypted', id);
    const isPutOff = ({ nextAttemptAt }) => new Date(nextAttemptAt) > hookline.clock.now();
    const delivery = await org.delivery(webhook, { id }, isPutOff);
    expect(delivery).toMatchObject({ status: 'pending', attemptCount: 0, attempts: [] });
  }

  test.each([
    ['lets others pass', { maxConcurrency: 1 }, [0, 2, 1]],
    ['holds an ordered endpoint back', { ordered: true }, [0, 1, 2]],
    ['holds its key back', { orderedByKey: true }, [0, 1, 2]],
    ['holds an ordered batch back', { ordered: true, batch: { maxEvents: 3, maxWaitMs: 0 } }, [0, 1, 2]],
  ])('waits, spends no attempt and %s', async (_, settings, order) => {
    const { org, inbox, webhook } = await hookline.newEndpoint(200, settings);
    const arrived = () => inbox.requests.flatMap(({ text }) => JSON.parse(text)).map(({ data }) => data.n);
    const { ids, repair } = await withDamaged(org, webhook);
    await expectPutOff(org, webhook, ids[1]);
    await poll(arrived).toEqual(order.slice(0, order.indexOf(1)));

    await repair();
    hookline.clock.advance(MINUTE);
    await org.drained(webhook);
    expect(arrived()).toEqual(order);
    expect((await org.deliveries(webhook)).map(({ attemptCount }) => attemptCount)).toEqual([1, 1, 1]);
  });

  test('is not pulled or read, and can be erased', async () => {
    const org = await hookline.newOrg();
    const { webhook, consumer } = await org.registerPull();
    const { ids } = await withDamaged(org, webhook);
    expect([...(await consumer.pull({ max: 3 })), ...(await consumer.pull({ max: 3 }))]).toHaveLength(2);
    await expectPutOff(org, webhook, ids[1]);
    const answer = await org.get(`/v1/events/${ids[1]}`);
    expectError(answer, 500, 'internal');
    expect(answer.text).toContain('cannot be decrypted');
    const { events } = await org.ok('GET', '/v1/events');
    expect(events.map(({ data }) => data?.n)).toEqual([2, undefined, 0]);

    await org.ok('DELETE', `/v1/events/${ids[1]}`);
    expect((await org.delivery(webhook, { id: ids[1] })).status).toBe('failed');
  });
});

test('nothing is sent to an endpoint whose URL is of another row', async () => {
  const [org, inbox] = [await hookline.newOrg(), hookline.receiver.inbox()];
  const other = await org.register({ url: `${inbox.url}/T0?a` }, { disabled: true });
  const webhook = await org.register({ url: `${inbox.url}/T1?b` });
  const repair = await move('endpoints', 'sealedUrl', other.id, webhook.id);
  const event = await org.emit();
  await hookline.logged('cannot be decrypted', `sealedUrl ${webhook.id}`);
  await hookline.logged('fault of our own', webhook.id);

  await repair();
  hookline.clock.advance(MINUTE);
  expect(await org.delivery(webhook, event)).toMatchObject({ status: 'delivered', attemptCount: 1 });
  expect(inbox.requests.map(({ url }) => url)).toEqual([expect.stringMatching(/\/T1\?b$/)]);
});

test('an org whose key is of another org fails alone, and keeps that key', async () => {
  const [healthy, damaged] = [await hookline.newOrg(), await hookline.newOrg()];
  await healthy.emit();
  const { wrapped } = await rowOf('orgKeys', healthy.orgId);
  await rowsOf('orgKeys').insertOne({ _id: damaged.orgId, wrapped });
  const events = [healthy, damaged].map(({ orgId }) => ({ orgId, type: 'a', data: {} }));
  const { results } = await (await hookline.admin.newServiceKey()).ok('POST', '/v1/events/batch', { events });
  expect(results).toMatchObject([{ event: { orgId: healthy.orgId } }, { error: { code: 'internal' } }]);
  await hookline.logged("The org's key cannot be decrypted", damaged.orgId);
  expect((await rowOf('orgKeys', damaged.orgId)).wrapped).toEqual(wrapped);
});

test("processes that race agree on a key, and read each other's dictionaries, which halve an invoice", async () => {
  const peer = await hookline.startPeer();
  const org = await hookline.newOrg();
  const sides = [org, org.at(peer.httpUrl)];
  const texts = times(2, (side) => times(20, (n) => businessData('invoice', 20 * side + n)));
  const alone = await (await hookline.newOrg()).emit('lone.invoice', JSON.parse(texts[0][0]));
  const emitAll = async (side, index) => {
    const events = texts[index].map((text) => ({ type: 'invoice.sent', data: JSON.parse(text) }));
    return (await side.ok('POST', '/v1/events/batch', { events })).results;
  };
  const [results] = await Promise.all(sides.map(emitAll));
  for (const side of sides) {
    const events = await side.all('/v1/events?pageSize=250', 'events');
    expect(events.map(({ data }) => JSON.stringify(data)).sort()).toEqual(texts.flat().sort());
  }
  await peer.stop();
  const [small, large] = await Promise.all(
    [results.at(-1).event, alone].map(({ id }) => rowOf('events', id)),
  );
  expect(small.sealed.length).toBeLessThan(0.6 * large.sealed.length);
});

test("a member's name cannot be read from a dictionary once its events are erased", async () => {
  const db = hookline.db.client.db(hookline.db.databaseName, { promoteBuffers: true });
  const [orgKeys, dictionaries] = [new OrgKeys(db, keyring), new Dictionaries(db)];
  /** What someone with the database and its key gets out of the dictionaries. */
  async function readable() {
    const rows = await rowsOf('events')
      .find({ type: 'split', sealed: { $exists: true } }, { promoteBuffers: true })
      .toArray();
    const [open, lockedOf] = [await orgKeys.openerFor(rows), await dictionaries.forOpening(rows)];
    const texts = new Set<string>();
    for (const row of rows)
      open(row.orgId, row.sealed, `event ${row._id}`, (secret) => {
        const text = lockedOf(row)(secret);
        texts.add(text.toString());
        return text;
      });
    return [...texts];
  }
  const org = await hookline.newOrg();
  async function emitFor(person) {
    const data = { ...JSON.parse(businessData('customer', 0)), shares: { [person]: 1 } };
    const events = Array(20).fill({ type: 'split', data });
    return (await org.ok('POST', '/v1/events/batch', { events })).results.map(({ event }) => event);
  }
  const anns = await emitFor('annSmith');
  await emitFor('bobJones');
  expect(await readable()).toEqual([
    expect.stringContaining('annSmith'),
    expect.stringContaining('bobJones'),
  ]);

  await Promise.all(anns.map(({ id }) => org.ok('DELETE', `/v1/events/${id}`)));
  expect(await readable()).toEqual([expect.not.stringContaining('annSmith')]);
});

test('a dictionary goes only long after the oldest event', async () => {
  const [id] = await (await hookline.newOrg()).emitMany(16, 'kept');
  const inUse = await rowsOf('dictionaries').distinct('_id');
  expect(inUse).toContainEqual(expect.stringContaining(id.slice(0, 8)));
  await rowsOf('dictionaries').insertOne({ _id: 'evt_01AA old' });
  await hookline.runChore('dictionaries');
  expect(await rowsOf('dictionaries').distinct('_id')).toEqual(inUse);
});

test("a deleted org's key goes with its rows", async () => {
  const org = await hookline.newOrg();
  await org.emit();
  expect(await rowOf('orgKeys', org.orgId)).not.toBeNull();
  await hookline.admin.ok('DELETE', `/v1/orgs/${org.orgId}`);
  await poll(() => rowOf('orgKeys', org.orgId)).toBeNull();
});
