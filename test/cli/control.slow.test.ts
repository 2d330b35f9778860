import { expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import { commandFor } from './command.js';

const server = useHookline();
const asAdmin = () => commandFor(server.grpcAddress, server.adminKey);

test('an event is emitted with tags, held by a pause, traced, cancelled and erased', async () => {
  const { org, webhook, inbox } = await server.newEndpoint();
  const { run, json } = asAdmin();
  const inOrg = ['--org', org.orgId];
  const tags = ['Lovelace, Ada', '\x1b[2Jorder:1'];

  expect((await run('orgs', 'pause', org.orgId)).stdout).toBe(
    `${org.orgId} is paused until it is resumed.\n`,
  );
  const emit = ['emit', 'a.b', '{}', ...tags.flatMap((tag) => ['--tag', tag])];
  const [{ event }] = await commandFor(server.grpcAddress, org.token).json(...emit);
  expect((await run('events', 'list', '--tag', tags[0])).stdout).toContain(
    'Lovelace, Ada, \\u001b[2Jorder:1',
  );
  expect((await run('trace', event.id)).stdout).toContain('is pending: the org is paused');

  expect(await json('events', 'cancel', event.id, ...inOrg)).toMatchObject([
    { tags, cancelledAt: expect.any(String) },
  ]);
  expect((await run('events', 'erase', event.id, ...inOrg)).stderr).toContain('Add --yes');
  await json('events', 'erase', event.id, '--yes', ...inOrg);
  expect(await run('trace', tags[0])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No event has the tag'),
  });

  await json('orgs', 'resume', org.orgId);
  expect((await org.delivery(webhook, event)).lastError).toBe('The event was cancelled');
  expect(inbox.requests).toEqual([]);
});

test('a revocation can be previewed, and can hand the endpoints over', async () => {
  const { org, webhook } = await server.newEndpoint();
  const heir = await server.admin.newKey(org.orgId);
  const { run, json } = asAdmin();

  const preview = await run('keys', 'revoke', org.keyId, '--dry-run');
  expect(preview.stderr).toBe('This would disable 1 endpoint and transfer 0. Nothing was changed.\n');
  expect(await org.webhook(webhook)).toMatchObject({ status: 'active' });

  await json('keys', 'revoke', org.keyId, '--transfer-to', heir.keyId);
  expect(await heir.webhook(webhook)).toMatchObject({ status: 'active', keyId: heir.keyId });
  expect((await json('audit', '--resource', org.keyId))[0].changes).toContainEqual({
    field: 'revokedAt',
    after: expect.any(String),
  });
});

test('the overview shows a pause of all sending', async () => {
  const { run } = asAdmin();
  await run('sending', 'pause', '--until', '2100-01-01');
  expect((await run('overview')).stdout).toMatch(/^sending +paused until 2100-01-01T00:00:00.000Z$/m);
  await run('sending', 'resume');
});
