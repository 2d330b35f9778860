// Stages each incident of the manual, and types its recipe on a terminal as it is printed.
import { afterAll, expect, test } from '@jest/globals';
import { openOutbox } from '../../src/cli/relay/open-outbox.js';
import { DAY } from '../../src/rules/time.js';
import { commandFor } from '../cli/command.js';
import { mongoSource } from '../relay/sources.js';
import { startHookline, TestClock, useHookline } from '../support/harness.js';
import { freshDatabaseUri } from '../support/mongo.js';
import { poll } from '../support/poll.js';
import { startReceiver } from '../support/receiver.js';
import { Rest } from '../support/rest.js';
import { until } from '../support/until.js';
import { blocksOf, INCIDENTS, read } from './pages.js';

const receiver = await startReceiver();
const atSharedHost = (url: string) => url.replace('127.0.0.1', 'hooks.example.com');
const hookline = useHookline({
  receiver,
  allow: [atSharedHost(receiver.origin)],
  network: { resolver: async () => ({ addresses: ['127.0.0.1'], ttlSeconds: 0 }) },
  // No retry comes by itself while a recipe runs.
  env: { HOOKLINE_RETRY_SCHEDULE: '1d', HOOKLINE_ORG_GRACE: '7d' },
});
afterAll(() => receiver.close());

const recipes = new Map(
  read(INCIDENTS)
    .split(/^## /m)
    .slice(1)
    .map((section) => [section.split('\n')[0], blocksOf(section, 'sh').join('').trim().split('\n')]),
);

/** Runs a command with the admin key, says yes if it asks, and returns what it printed. */
async function type(line: string, variables = {}) {
  const command = commandFor(hookline.grpcAddress, hookline.adminKey).onTerminal(line, variables);
  await until(() => command.output.stdout.includes('[y/N]') || command.child.exitCode !== null);
  if (command.child.exitCode === null) command.child.stdin.write('y\n');
  const { code, stdout } = await command.ended;
  if (code !== 0) throw new Error(`${line} exited ${code}: ${stdout}`);
  return stdout;
}

const untested = new Set(recipes.keys());

/** The test is given a function that runs the recipe's next command, and must run them all. */
function incident(title: string, stage: (next: (variables?: object) => Promise<string>) => Promise<void>) {
  untested.delete(title);
  test(title, async () => {
    const lines = [...recipes.get(title)];
    expect(lines.length).toBeLessThanOrEqual(4);
    await stage((variables) => type(lines.shift(), variables));
    expect(lines).toEqual([]);
  });
}

const emitTagged = async (org, type, data, tags) =>
  (await org.ok('POST', '/v1/events', { type, data, tags })).event;

incident('We emitted wrong events', async (next) => {
  const customers = await Promise.all([hookline.newEndpoint(), hookline.newEndpoint()]);
  await next();
  const wrong = await Promise.all(customers.map(({ org }) => org.emit('invoice.paid')));
  const right = await Promise.all(customers.map(({ org }) => org.emit('order.shipped')));
  expect(await next()).toMatch(/would cancel 2 events across all orgs.*Cancelled 2 of 2/s);
  expect(customers.flatMap(({ inbox }) => inbox.ids)).toEqual([]);
  await next();

  for (const [index, { org, webhook, inbox }] of customers.entries()) {
    await org.drained(webhook);
    expect(inbox.ids).toEqual([right[index].id]);
    expect((await org.delivery(webhook, wrong[index])).lastError).toBe('The event was cancelled');
  }
});

incident('A key leaked', async (next) => {
  const { org, inbox } = await hookline.newEndpoint();
  const thiefsInbox = hookline.receiver.inbox();
  const thiefs = await org.register(thiefsInbox);

  const [, token] = /^token +(\S+)/m.exec(await next({ KEY_ID: org.keyId }));
  expect((await org.get('/v1/webhooks')).status).toBe(401);
  const trail = await next({ KEY_ID: org.keyId });
  expect(trail).toMatch(new RegExp(`webhook.create +${thiefs.id} .*${thiefsInbox.url}`));
  await next({ WEBHOOK_ID: thiefs.id, ORG: org.orgId });

  const service = new Rest(hookline.httpUrl, token);
  const { event, deliveryCount } = await service.ok('POST', '/v1/events', { type: 'a.b', data: {} });
  expect([deliveryCount, (await inbox.request()).id, thiefsInbox.ids]).toEqual([1, event.id, []]);
});

incident('"I never got order 1234"', async (next) => {
  const { org, webhook, inbox } = await hookline.newEndpoint(400);
  const billing = await org.register(hookline.receiver.inbox(), { eventTypes: ['invoice.*'] });
  const event = await emitTagged(org, 'order.shipped', {}, ['order:1234']);
  const { id } = await org.attempted(webhook, event);

  const trace = await next();
  expect(trace).toContain(`${event.id}  order.shipped  org ${org.orgId}`);
  expect(trace).toContain(`${id} is pending: the next attempt is due at`);
  expect(trace).toMatch(new RegExp(` 400 +${inbox.url}`));
  expect(trace).toMatch(new RegExp(`${billing.url}\\s+Not sent: it did not subscribe to this type`));

  inbox.answer = 200;
  await next({ DELIVERY_ID: id, ORG: org.orgId });
  expect(await org.delivery(webhook, event)).toMatchObject({ status: 'delivered', attemptCount: 2 });
});

incident("Erase this person's data", async (next) => {
  const orgs = await Promise.all([hookline.newOrg(), hookline.newOrg()]);
  const hers = await Promise.all(
    orgs.map((org) => emitTagged(org, 'user.created', { name: 'Ada' }, ['user:42'])),
  );
  const his = await emitTagged(orgs[0], 'user.created', { name: 'Alan' }, ['user:421']);

  expect((await next()).match(/evt_\w+/g).sort()).toEqual(hers.map(({ id }) => id).sort());
  expect(await next()).toContain('Erased 2 of 2 events.');

  for (const [index, org] of orgs.entries()) {
    const { body, text } = await org.get(`/v1/events/${hers[index].id}`);
    expect(body.erasedAt).toEqual(expect.any(String));
    expect(text).not.toMatch(/"Ada"|user:42/);
  }
  expect((await orgs[0].ok('GET', `/v1/events/${his.id}`)).data).toEqual({ name: 'Alan' });
});

incident('Who changed this endpoint?', async (next) => {
  const { org, webhook } = await hookline.newEndpoint();
  const [{ url: link }] = await commandFor(hookline.grpcAddress, org.token).json(
    'portal-link',
    '--actor',
    'user 42',
  );
  const portal = new Rest(hookline.httpUrl, link.split('#')[1]);
  const { url } = hookline.receiver.inbox();
  await portal.ok('PATCH', `/v1/webhooks/${webhook.id}`, { url });

  const [, latest] = (await next({ WEBHOOK_ID: webhook.id })).split('\n');
  expect(latest).toContain(`"user 42" (link of ${org.keyId})  webhook.update`);
  expect(latest).toContain(`url: "${webhook.url}" → "${url}"`);
});

incident("Who read this customer's data?", async (next) => {
  const [org, other] = await Promise.all([hookline.newOrg(), hookline.newOrg()]);
  const [first, second, elsewhere] = [await org.emit(), await org.emit(), await other.emit()];
  const ada = await hookline.admin.newOperator({ name: 'Ada' });
  const link = await ada.newConsoleLink({ actor: 'support' });
  await ada.ok('GET', `/v1/events?orgId=${org.orgId}`);
  await link.ok('GET', `/v1/events/${first.id}?orgId=${org.orgId}`);
  await ada.ok('GET', `/v1/events/${elsewhere.id}?orgId=${other.orgId}`);
  await ada.ok('POST', `/v1/orgs/${org.orgId}/resume`);

  const ofOrg = await next({ ORG: org.orgId });
  expect(ofOrg).toContain(`"support" (console link of ${ada.keyId})`);
  expect(ofOrg).toContain(`"Ada" (${ada.keyId})`);
  expect(ofOrg).not.toMatch(new RegExp(`${elsewhere.id}|org.resume`));
  const ofEvent = await next({ EVENT_ID: second.id });
  expect([ofEvent.includes('"Ada"'), ofEvent.includes('"support"')]).toEqual([true, false]);
  expect(await next({ KEY_ID: ada.keyId })).toContain(elsewhere.id);
});

incident('An org was deleted by mistake', async (next) => {
  const { org, inbox, webhook } = await hookline.newEndpoint();
  await org.ok('POST', `/v1/webhooks/${webhook.id}/pause`);
  const waiting = await org.emit();
  await hookline.admin.ok('DELETE', `/v1/orgs/${org.orgId}`);
  const variables = { ORG: org.orgId };

  expect(await next(variables)).toMatch(new RegExp(`${org.orgId} +del_`));
  expect(await next(variables)).toContain(`hookline orgs resume ${org.orgId}`);
  await org.ok('POST', `/v1/webhooks/${webhook.id}/resume`);
  expect(await next(variables)).toContain(webhook.id);
  expect(inbox.ids).toEqual([]);
  await next(variables);
  expect((await inbox.request()).id).toBe(waiting.id);
});

incident('An ordered endpoint is stuck on one event', async (next) => {
  const { org, webhook, inbox } = await hookline.newEndpoint(400, { ordered: true });
  const elsewhere = await org.register(hookline.receiver.inbox(500));
  const [poison, behind] = [await org.emit(), await org.emit()];
  const { id } = await org.attempted(webhook, poison);
  const variables = { WEBHOOK_ID: webhook.id, DELIVERY_ID: id, ORG: org.orgId };

  expect(await next(variables)).toMatch(new RegExp(`${behind.id} .* it is behind ${id}`));
  expect(await next(variables)).toMatch(new RegExp(` 400 +${inbox.url}`));
  inbox.answer = 200;
  expect(await next(variables)).toContain(`hookline replay ${webhook.id} --event ${poison.id}`);

  await org.drained(webhook);
  expect(inbox.ids).toEqual([poison.id, behind.id]);
  expect((await org.delivery(webhook, poison)).lastError).toBe('The delivery was skipped');
  expect((await org.attempted(elsewhere, poison)).status).toBe('pending');
});

incident('One customer is flooding us', async (next) => {
  const [flooding, quiet] = await Promise.all([hookline.newOrg(), hookline.newOrg()]);
  const variables = { ORG: flooding.orgId, RATE: '1' };
  await flooding.emitMany(100);
  await poll(async () => (await hookline.admin.ok('GET', '/v1/overview')).busiestOrgs[0]?.events).toBe(100);
  expect(await next()).toMatch(new RegExp(`BUSIEST ORG.*\\s+${flooding.orgId} +100 `));
  expect(await next(variables)).toMatch(/settings.emitsPerSecond +1\s/);

  const source = mongoSource(freshDatabaseUri());
  try {
    const outbox = await openOutbox(source.uri);
    await outbox.init().finally(() => outbox.close());
    const numbers = Array.from({ length: 600 }, (_, n) => n);
    const row = ({ orgId }, n) => ({ orgId, type: 'from.outbox', data: String(n) });
    await source.insert([...numbers.map((n) => row(flooding, n)), row(quiet, 0)]);
    const relay = commandFor(hookline.grpcAddress, hookline.adminKey).start('relay', '--from', source.uri);
    await relay.prints('overloaded');
    await poll(async () => (await quiet.ok('GET', '/v1/events')).events).toHaveLength(1);
    expect(await source.count()).toBeGreaterThan(500);

    await next(variables);
    await poll(() => source.count()).toBe(0);
    const events = await flooding.all('/v1/events?pageSize=250&type=from.outbox', 'events');
    expect(events.map(({ data }) => data).reverse()).toEqual(numbers);
  } finally {
    await source.close();
  }
});

incident('What did each customer use last month?', async (next) => {
  // A service of its own, whose clock starts on the last day of the month before last.
  const now = new Date();
  const dayOfLastMonth = (day: number) =>
    new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - 1, day, 12));
  const clock = new TestClock();
  clock.advance(dayOfLastMonth(0).getTime() - now.getTime());
  const past = await startHookline({ clock });
  try {
    const [small, { org: large, webhook }] = [await past.newOrg(), await past.newEndpoint()];
    for (const day of [dayOfLastMonth(0), dayOfLastMonth(1), dayOfLastMonth(28), new Date()]) {
      clock.advanceTo(day);
      await Promise.all([small.emit('a.b', 1), large.emit('a.b', 100), large.emit('a.b', 100)]);
      await large.drained(webhook);
    }
    const variables = { HOOKLINE_ADDRESS: past.grpcAddress, ORG: large.orgId };
    const cellsOf = (table: string) =>
      table
        .trim()
        .split('\n')
        .slice(1)
        .map((line) => line.trim().split(/ +/));

    expect(cellsOf(await next(variables))).toEqual([
      [large.orgId, '4', '4', '12'],
      [small.orgId, '2', '0', '2'],
    ]);
    expect(cellsOf(await next(variables))).toEqual(
      [28, 1].map((day) => [dayOfLastMonth(day).toISOString().slice(0, 10), large.orgId, '2', '2', '6']),
    );
  } finally {
    await past.stop();
  }
});

// Last, since it moves the clock on by days.
incident('A shared receiver was down', async (next) => {
  const [busy, quiet, bystander] = await Promise.all(
    [503, 503, 500].map((status) => hookline.newEndpoint(status)),
  );
  for (const { org, webhook, inbox } of [busy, quiet])
    await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, { url: atSharedHost(inbox.url) });
  const givenUp = await bystander.org.emit();
  await bystander.org.attempted(bystander.webhook, givenUp);
  const sent = new Map([busy, quiet].map((customer) => [customer, []]));
  async function emitAndFail(customer) {
    const event = await customer.org.emit();
    sent.get(customer).push(event.id);
    await customer.org.attempted(customer.webhook, event);
  }
  for (let day = 0; day < 6; day += 1.5) {
    await emitAndFail(busy);
    hookline.clock.advance(1.5 * DAY);
  }
  await poll(async () => (await busy.org.webhook(busy.webhook)).status).toBe('disabled');
  sent.get(busy).push((await busy.org.emit()).id);
  await emitAndFail(quiet);
  await until(async () => (await quiet.org.webhook(quiet.webhook)).failingSince);

  expect((await bystander.org.delivery(bystander.webhook, givenUp)).status).toBe('failed');

  const troubled = await next();
  expect(troubled).not.toContain(bystander.webhook.id);
  expect(troubled).toMatch(new RegExp(`${busy.webhook.id} +${busy.org.orgId} +disabled \\(failing\\)`));
  expect(troubled).toMatch(new RegExp(`${quiet.webhook.id} +${quiet.org.orgId} +active +20`));
  busy.inbox.answer = quiet.inbox.answer = 200;
  expect(await next()).toContain('Enabled 1 of 1 endpoint.');
  expect(await next()).toMatch(
    new RegExp(`at hooks.example.com across all orgs.*${busy.org.orgId} +5\\s`, 's'),
  );
  expect(await bystander.org.deliveries(bystander.webhook)).toMatchObject([{ status: 'failed' }]);
  expect(bystander.inbox.requests).toHaveLength(2);

  for (const [{ org, webhook }, ids] of sent) {
    await org.drained(webhook);
    const delivered = await org.deliveries(webhook, 'status=delivered');
    expect(delivered.map(({ eventId }) => eventId).sort()).toEqual(ids);
  }
});

test('every recipe is staged', () => expect([...untested]).toEqual([]));
