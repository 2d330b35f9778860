import { expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import { commandFor } from './command.js';

const server = useHookline();
const CTRL_C = '\x03';
const CTRL_D = '\x04';

async function orgWithEvents(count: number) {
  const org = await server.newOrg({ scopes: ['event:emit', 'event:manage', 'webhook:read'] });
  await org.emitMany(count);
  return {
    org,
    ...commandFor(server.grpcAddress, org.token),
    cancelled: async () => (await org.ok('GET', '/v1/events')).events.map(({ cancelledAt }) => !!cancelledAt),
    realRuns: async () => (await org.ok('GET', '/v1/operations')).operations.filter(({ dryRun }) => !dryRun),
  };
}

test('it counts, asks, and then acts on what it counted and on nothing newer', async () => {
  const { org, onTerminal, cancelled } = await orgWithEvents(2);
  const command = onTerminal('hookline bulk cancel --since 1h');
  await command.prints('[y/N]');
  expect(command.output.stdout).toContain(`This would cancel 2 events in the org ${org.orgId}.`);
  await org.emit();
  command.child.stdin.write('y\n');

  const { code, stdout } = await command.ended;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/[█░]{30} \d of 2.*Cancelled 2 of 2 events\./s)]);
  expect(await cancelled()).toEqual([false, true, true]);
});

test.each([
  ['Enter', '\n'],
  ['Ctrl-C', CTRL_C],
  ['Ctrl-D', CTRL_D],
])('%s at the question changes nothing', async (_, keys) => {
  const { onTerminal, realRuns } = await orgWithEvents(1);
  const command = onTerminal('hookline bulk erase --since 1h');
  await command.prints('[y/N]');
  command.child.stdin.write(keys);
  expect(await command.ended).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Nothing was changed.'),
  });
  expect(await realRuns()).toEqual([]);
});

test('Ctrl-C leaves the operation running, and says how to stop it', async () => {
  const { onTerminal, run, realRuns } = await orgWithEvents(1);
  const command = onTerminal('hookline bulk cancel --since 1h --yes');
  await command.prints('Started');
  command.child.stdin.write(CTRL_C);

  const { code, stdout } = await command.ended;
  const [{ id }] = await realRuns();
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining(`goes on in the server. To stop it: hookline operations stop ${id}`),
  ]);
  expect(await run('operations', 'wait', id)).toEqual({
    code: 0,
    stdout: 'Cancelled 1 of 1 event.\n',
    stderr: '',
  });
});

test('a script must say --yes, and can repeat itself', async () => {
  const { pipe, json, cancelled, realRuns } = await orgWithEvents(2);
  const cancel = ['bulk', 'cancel', '--event-type', 'invoice.*'];
  expect(await pipe('y\n', ...cancel)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Add --yes'),
  });
  expect(await json(...cancel, '--dry-run')).toMatchObject([{ dryRun: true, matched: 2, done: 0 }]);
  expect(await realRuns()).toEqual([]);

  const keyed = [...cancel, '--yes', '--idempotency-key', 'deploy 17'];
  const [{ id }] = await json(...keyed, '--no-wait');
  expect(await json(...keyed)).toMatchObject([{ id, status: 'completed', done: 2 }]);
  expect(await cancelled()).toEqual([true, true]);
});

test.each([
  ['bulk erase --yes --since 1h --tag ""', 'must not be blank'],
  ['bulk erase --yes --since 1h --org ""', 'The org is blank'],
  ['bulk erase --yes --tag a --tag b', 'only once'],
  ['bulk erase --yes', 'Say which events to erase'],
  ['bulk erase --yes --event-type "a b"', '--event-type: '],
  ['operations list --webhook ""', 'must not be blank'],
  ['deliveries list wh_1 --event ""', 'must not be blank'],
  ['deliveries list wh_1 --event-type ""', 'must not be blank'],
  ['sending pause --org acme', 'This is for every org'],
])('a slip does not widen it: %s', async (line, message) => {
  const { onTerminal } = commandFor(server.grpcAddress, server.adminKey);
  expect(await onTerminal(`hookline ${line}`).ended).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(message),
  });
});
