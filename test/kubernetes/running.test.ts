// The rendered containers, each started with its own command and environment.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { Webhook } from 'standardwebhooks';
import { useDatabase } from '../support/database-pool.js';
import { ADMIN_KEY, ENCRYPTION_KEY } from '../support/environment.js';
import { freshDatabaseUri } from '../support/mongo.js';
import { poll } from '../support/poll.js';
import { keepOpen, startReceiver } from '../support/receiver.js';
import { Admin } from '../support/rest.js';
import { deferred } from '../support/until.js';
import { ALL_VALUES, LEAST_VALUES, render } from './helm.js';
import { podsOf } from './pods.js';

const COMPONENTS = ['api', 'worker', 'gateway', 'relay'];
const USER_AGENT = 'Acme/2.0 (costs $$)';

const receiver = await startReceiver();
const outboxUri = freshDatabaseUri();
const secrets = {
  hookline: {
    MONGODB_URI: await useDatabase(),
    HOOKLINE_ENCRYPTION_KEY: ENCRYPTION_KEY,
    HOOKLINE_ADMIN_KEY: ADMIN_KEY,
  },
  'hookline-relay': { HOOKLINE_RELAY_FROM: outboxUri, HOOKLINE_KEY: '' },
};
const rendered = await render({
  ...LEAST_VALUES,
  settings: { HOOKLINE_ALLOW_DESTINATIONS: receiver.origin, HOOKLINE_USER_AGENT: USER_AGENT },
  ingress: ALL_VALUES.ingress,
  relay: ALL_VALUES.relay,
});
const { podOf, resolve, killAll } = podsOf(rendered, secrets);
const admin = new Admin(resolve('http://hookline-gateway:8080'), ADMIN_KEY);
const running = {};

async function start(component: string) {
  running[component] = await podOf(component).start();
}

beforeAll(async () => {
  await Promise.all(['api', 'worker', 'gateway'].map(start));
  secrets['hookline-relay'].HOOKLINE_KEY = (await admin.newServiceKey(['event:emit'])).token!;
  expect(await podOf('relay').exec('hookline', 'relay', '--init').exited).toBe(0);
  await start('relay');
});
afterAll(() => Promise.all([killAll(), receiver.close()]));

test.each(COMPONENTS)('the %s is not root and can write no file', async (component) => {
  const { container, exec } = podOf(component);
  expect(container.securityContext.readOnlyRootFilesystem).toBe(true);
  const shell = exec('sh', '-c', 'id -u; touch /tmp /app/new /app/dist/src/cli/main.js');
  await shell.exited;
  expect(shell.output()).toMatch(/^[1-9]\d*$/m);
  expect(shell.output().match(/Read-only file system|Permission denied/g)).toHaveLength(3);
});

test("an outbox's row passes through all four, and its receiver verifies it", async () => {
  const org = await admin.newOrg();
  const inbox = receiver.inbox();
  // A transform runs in a thread and in WebAssembly, which must need no file either.
  const transform = 'function transform(event) { return { body: { total: event.data.cents / 100 } }; }';
  const { secret } = await org.register(inbox, { transform });
  const shop = new MongoClient(outboxUri);
  const row = { orgId: org.orgId, type: 'invoice.paid', data: '{"cents": 4200}' };
  await shop.db().collection('hookline_outbox').insertOne(row);
  await shop.close();

  const { text, headers } = await inbox.request();
  expect(new Webhook(secret).verify(text, headers)).toEqual({ total: 42 });
  expect(headers['user-agent']).toBe(USER_AGENT);
});

test("links lead to the Ingress's host, whose gateway serves the page", async () => {
  const { origin, pathname } = new URL((await admin.newConsoleLink()).url);
  expect(origin).toBe('https://hooks.example.com');
  expect(await (await fetch(admin.baseUrl + pathname)).text()).toContain('<script');
});

test.each(COMPONENTS)('the Service of the %s leads to its metrics', async (component) => {
  const metrics = await fetch(`${resolve(`http://hookline-${component}:9464`)}/metrics`);
  expect(await metrics.text()).toContain('hookline_');
});

test('at SIGTERM the worker finishes its open attempt, and each container exits with 0', async () => {
  const org = await admin.newOrg();
  const answer = deferred<number>();
  const inbox = receiver.inbox((_, response) => (keepOpen(response), answer.promise));
  const webhook = await org.register(inbox);
  const event = await org.emit();
  await inbox.request();

  const exited = running['worker'].signal('SIGTERM');
  await poll(running['worker'].output).toContain('Stopping once');
  answer.resolve(200);
  expect(await exited).toBe(0);
  expect(await org.delivery(webhook, event)).toMatchObject({ status: 'delivered', attemptCount: 1 });

  for (const component of ['relay', 'gateway', 'api'])
    expect([component, await running[component].signal('SIGTERM')]).toEqual([component, 0]);
});

test.each(COMPONENTS)('the %s has the 60 s after SIGTERM that the manual asks for', (component) => {
  const { spec, container } = podOf(component);
  const [, sleepSeconds = 0] = container.lifecycle?.preStop.exec.command ?? [];
  expect(spec.terminationGracePeriodSeconds - sleepSeconds).toBeGreaterThanOrEqual(60);
});
