import { describe, expect, test } from '@jest/globals';
import { DAY, HOUR, MINUTE } from '../../src/rules/time.js';
import { commandFor } from '../cli/command.js';
import { collectionsHolding } from '../support/database.js';
import { expectError, expectSigned } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';
import { keepOpen } from '../support/receiver.js';

const hookline = useHookline({ env: { HOOKLINE_ORG_GRACE: '7d', HOOKLINE_RETRY_SCHEDULE: '1h' } });

async function createOrg(id, settings?) {
  await hookline.admin.ok('POST', '/v1/orgs', { id, settings });
  return hookline.admin.newKey(id);
}

const deletionsOf = (id) => hookline.admin.all(`/v1/orgs?deleted=true&pageSize=1&search=${id}`, 'orgs');

/** Returns the org as the list of deleted ones has it. */
async function remove({ orgId }) {
  await hookline.admin.ok('DELETE', `/v1/orgs/${orgId}`);
  return (await deletionsOf(orgId))[0];
}

const restore = ({ orgId }, which?) => hookline.admin.post(`/v1/orgs/${orgId}/restore`, which);
const resume = ({ orgId }) => hookline.admin.ok('POST', `/v1/orgs/${orgId}/resume`);

async function pass(milliseconds, ...chores) {
  hookline.clock.advance(milliseconds);
  for (const chore of chores) await hookline.runChore(chore);
}

describe('a deleted org', () => {
  test('is out of reach at once, for its own tokens and in every list across orgs', async () => {
    const { admin, receiver } = hookline;
    const org = await createOrg('unreachable');
    const [failing, disabled] = [
      await org.register(receiver.inbox(500)),
      await org.register(receiver.inbox(410)),
    ];
    const [{ consumer }, link] = [await org.registerPull(), await org.newLink()];
    const event = await org.emit('out.of.reach');
    await Promise.all([org.attempted(failing, event), org.attempted(disabled, event)]);
    const operation = await org.operate('cancel', { tag: 'none' });
    await pass(3 * MINUTE, 'usage');
    const lists = [
      'orgs',
      'keys',
      'events?type=out.of.reach',
      'usage',
      'operations',
      'audit',
      'troubled-webhooks',
    ];
    const naming = async () => {
      const answers = await Promise.all(lists.map((list) => admin.get(`/v1/${list}`)));
      return lists.filter((_, index) => /"(orgId|id)":"unreachable"/.test(answers[index].text));
    };
    expect(await naming()).toEqual(lists);

    await remove(org);
    expect(await naming()).toEqual([]);
    for (const caller of [org, link, consumer])
      expectError(await caller.get('/v1/caller'), 401, 'unauthenticated');
    for (const answer of [
      await admin.post('/v1/events', { orgId: org.orgId, type: 'a', data: {} }),
      await admin.post(`/v1/keys/${org.keyId}/roll`),
      await admin.get(`/v1/operations/${operation.id}`),
    ])
      expectError(answer, 404, 'not_found');
    for (const action of ['resend', 'enable'])
      expect((await admin.operate(action, { since: event.createdAt })).matched).toBe(0);
  });

  test('comes back paused, and then sends what waited under the secrets that it had', async () => {
    const { admin, receiver } = hookline;
    const org = await createOrg('mistake', { maxEndpoints: 30 });
    const before = await admin.ok('GET', '/v1/orgs/mistake');
    let answer;
    const inbox = receiver.inbox((_request, response) => {
      keepOpen(response);
      return new Promise((resolve) => (answer = resolve));
    });
    const webhook = await org.register(inbox);
    const off = await org.register(receiver.inbox(), { disabled: true });
    const { consumer } = await org.registerPull();
    const link = await org.newLink({ ttlSeconds: (7 * DAY) / 1000 });
    const scheduled = await org.emit('a', {}, { deliverAt: new Date(hookline.clock.now().getTime() + DAY) });
    const retried = await org.emit();
    await inbox.request();

    await remove(org);
    inbox.answer = 200;
    answer(500);
    const attempted = { eventId: retried.id, 'attempts.statusCode': 500 };
    await poll(() => hookline.db.collection('deliveries').countDocuments(attempted)).toBe(1);
    await pass(6 * DAY, 'dueLanes', 'usage', 'retention', 'purge');
    expect((await restore(org)).body).toEqual({ ...before, pausedAt: expect.any(String) });
    await hookline.runChore('dueLanes');
    expect(await org.deliveries(webhook)).toMatchObject(Array(2).fill({ waitingFor: { reason: 'pause' } }));
    expect([inbox.ids, await consumer.pull()]).toEqual([[retried.id], []]);

    await resume(org);
    await org.drained(webhook);
    expect(inbox.ids.slice(1).sort()).toEqual([scheduled.id, retried.id]);
    for (const request of inbox.requests) expectSigned(request, webhook.secret);
    expect(await consumer.pull()).toHaveLength(2);
    expect(await org.webhook(off)).toMatchObject({ status: 'disabled', disabledReason: 'manual' });
    expect((await link.ok('GET', '/v1/events')).events).toEqual([retried, scheduled]);
    expect((await org.ok('GET', '/v1/usage')).days).toMatchObject([{ events: 2, deliveries: 4 }]);
    const { entries } = await admin.ok('GET', '/v1/audit?resourceId=mistake');
    expect(entries.map(({ action }) => action)).toEqual([
      'org.resume',
      'org.restore',
      'org.delete',
      'org.create',
    ]);
    expect(await deletionsOf('mistake')).toEqual([]);
  });

  test('gives its successor nothing, and comes back only once the id is free', async () => {
    const first = await createOrg('twice');
    const event = await first.emit();
    await pass(3 * MINUTE, 'usage');
    const earlier = await remove(first);
    const second = await createOrg('twice');
    expect((await second.ok('GET', '/v1/caller')).externalId).not.toBe(earlier.externalId);
    expect((await second.ok('GET', '/v1/usage')).days).toEqual([]);
    expectError(await restore(first), 409, 'already_exists');

    const later = await remove(second);
    expect(await deletionsOf('twice')).toEqual([later, earlier]);
    expectError(await restore({ orgId: 'other' }, { deletionId: earlier.deletionId }), 404, 'not_found');
    const racing = await Promise.all([1, 2].map(() => restore(first, { deletionId: earlier.deletionId })));
    expect(racing.map(({ status }) => status).sort()).toEqual([200, 404]);
    expect((await first.ok('GET', '/v1/events')).events).toEqual([event]);
    expectError(await second.get('/v1/events'), 401, 'unauthenticated');
  });

  test('does not bring back the endpoints of a service key that was revoked meanwhile', async () => {
    const [org, service] = [await createOrg('served'), await hookline.admin.newServiceKey()];
    const { url } = hookline.receiver.inbox();
    const { webhook } = await service.ok('POST', '/v1/webhooks', { orgId: org.orgId, url });
    const own = await org.register({ url });
    await remove(org);
    await hookline.admin.ok('DELETE', `/v1/keys/${service.keyId}`);
    await pass(HOUR, 'lapsedKeys');
    await restore(org);
    expect(await org.webhook(webhook)).toMatchObject({ status: 'disabled', disabledReason: 'key_revoked' });
    expect((await org.webhook(own)).status).toBe('active');
  });

  test('is reached by an erasure across all orgs, and by its own retention', async () => {
    const org = await createOrg('erasing', { retention: '2d' });
    const old = await org.emit();
    hookline.clock.advance(DAY);
    const tagged = await org.emit('a', { name: 'Ada' }, { tags: ['user:42'] });
    await remove(org);
    expect(await hookline.admin.operate('erase', { tag: 'user:42' })).toMatchObject({ done: 1 });
    hookline.clock.advance(DAY + HOUR);
    await poll(() => hookline.db.collection('events').findOne({ _id: old.id })).toBeNull();
    await restore(org);
    expect((await org.ok('GET', '/v1/events')).events).toMatchObject([
      { id: tagged.id, erasedAt: expect.any(String) },
    ]);
  });

  test('leaves nothing once it is purged or its grace has ended, and its successor all', async () => {
    async function leaveTraces(id) {
      const org = await createOrg(id);
      const [webhook, event] = [await org.register(hookline.receiver.inbox(500)), await org.emit()];
      await org.attempted(webhook, event);
      const { deletionId } = await remove(org);
      return { org, deletionId, traces: [org.keyId, webhook.id, event.id] };
    }
    const [purged, expired] = [await leaveTraces('purged'), await leaveTraces('expired')];
    const successor = await createOrg('purged');
    const own = await successor.emit();
    // Jobs and leases come and go.
    const holding = async ({ traces }) =>
      (await collectionsHolding(hookline.db, traces)).filter((name) => !['jobs', 'leases'].includes(name));

    const command = commandFor(hookline.grpcAddress, hookline.adminKey);
    expect((await command.run('orgs', 'purge', purged.deletionId)).stderr).toContain('Add --yes');
    await command.json('orgs', 'purge', purged.deletionId, '--yes');
    expectError(await hookline.admin.delete(`/v1/deleted-orgs/${purged.deletionId}`), 404, 'not_found');
    expectError(await hookline.admin.delete('/v1/deleted-orgs/purged'), 404, 'not_found');
    await pass(3 * MINUTE, 'purge');
    expect(await holding(purged)).toEqual([]);
    expect(await holding(expired)).toEqual(
      expect.arrayContaining(['deliveries', 'endpoints', 'events', 'keys']),
    );

    hookline.clock.advance(7 * DAY);
    expectError(await restore(expired.org), 404, 'not_found');
    await hookline.runChore('purge');
    await pass(3 * MINUTE, 'purge');
    expect(await holding(expired)).toEqual([]);
    expect(await hookline.db.collection('deletedOrgs').countDocuments()).toBe(0);
    expect((await successor.ok('GET', '/v1/events')).events).toEqual([own]);
  });
});
