import { expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import { commandFor, jsonLines } from './command.js';

const server = useHookline();

test("a refusal names the user's flag or argument, and shows which of several values is at fault", async () => {
  const { org, webhook } = await server.newEndpoint();
  const [hookline, admin] = [org.token, server.adminKey].map((key) => commandFor(server.grpcAddress, key));
  const create = ['webhooks', 'create', webhook.url];
  const refusals = [
    [
      hookline,
      [...create, '--event-type', 'a.b,c*', '--contact-email', 'nobody'],
      /^--event-type "c\*": .*\n {2}--contact-email: /,
    ],
    [hookline, [...create, '--signature', 'md5'], /^--signature: cannot be "md5"/],
    [hookline, ['webhooks', 'rotate-secret', webhook.id, '--overlap', '8d'], /^--overlap \(in seconds\): /],
    [admin, ['webhooks', 'list'], /^--org: is required/],
    [admin, ['webhooks', 'list', '--ca', '/no/such/file'], /^--ca: /],
  ];
  const runs = await Promise.all(refusals.map(([command, args]) => command.run(...args)));
  expect(runs).toEqual(
    refusals.map(([, , text]) => ({ code: 1, stdout: '', stderr: expect.stringMatching(text) })),
  );
});

test('a refused line names its field as the line spells it', async () => {
  const hookline = commandFor(server.grpcAddress, (await server.newOrg()).token);
  const line = JSON.stringify({ type: 'a.b', data: {}, idempotencyKey: 'x'.repeat(256) });
  const { stdout, stderr } = await hookline.pipe(line, 'emit', '--json');
  expect(stderr).toMatch(/^line 1: idempotencyKey: /);
  expect(jsonLines(stdout)[0].error).toMatchObject({
    message: expect.stringMatching(/^idempotencyKey: /),
    details: [{ path: 'idempotencyKey' }],
  });
});
