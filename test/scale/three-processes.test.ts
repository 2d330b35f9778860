import { setTimeout } from 'node:timers/promises';
import { afterAll, expect, test } from '@jest/globals';
import { ADMIN_KEY, testEnvironment } from '../support/environment.js';
import { times } from '../support/expectations.js';
import { freshDatabaseUri } from '../support/mongo.js';
import { startServer } from '../support/process.js';
import { startReceiver } from '../support/receiver.js';
import { Admin } from '../support/rest.js';

const receiver = await startReceiver();
const env = {
  ...testEnvironment(freshDatabaseUri(), [receiver.origin]),
  HOOKLINE_METRICS_PORT: '0',
  HOOKLINE_RETRY_SCHEDULE: '200ms',
};
// All at once, so that they also race to set the database up.
const servers = await Promise.all(times(3, () => startServer(env)));
afterAll(() => Promise.all([...servers.map((server) => server.stop()), receiver.close()]));

const admin = new Admin(servers[0].httpUrl, ADMIN_KEY);

/** A receiver that takes its time, so that attempts overlap if they are allowed to. */
const slowly = (milliseconds) => () => setTimeout(milliseconds, 200);

async function sendsOf({ metricsUrl }) {
  const text = await (await fetch(`${metricsUrl}/metrics`)).text();
  return Number(/^hookline_attempt_duration_seconds_count (\d+)/m.exec(text)[1]);
}

async function emitThroughAll(org, each) {
  return (await Promise.all(servers.map(({ httpUrl }) => org.at(httpUrl).emitMany(each)))).flat().sort();
}

test('each attempt is sent exactly once, and every worker gets some of an API process’s events', async () => {
  const api = await startServer({ ...env, HOOKLINE_ROLES: 'api,gateway' });
  const org = await admin.newOrg();
  const endpoints = [];
  for (let count = 0; count < 20; count++) {
    const inbox = receiver.inbox(({ id, text }) =>
      /"n":\d*0\}/.test(text) && inbox.ids.indexOf(id) === inbox.ids.lastIndexOf(id) ? 500 : 200,
    );
    endpoints.push({ inbox, webhook: await org.register(inbox, { maxConcurrency: 8 }) });
  }
  // Which worker takes a job is chance, so this goes on until each has had one.
  let rounds = 0;
  for (; rounds < 5 || (rounds < 60 && (await Promise.all(servers.map(sendsOf))).includes(0)); rounds++) {
    await org.at(api.httpUrl).emitMany(10);
    await org.drained(endpoints[rounds % 20].webhook);
  }
  await api.stop();

  for (const { inbox, webhook } of endpoints) {
    await org.drained(webhook);
    const deliveries = await org.deliveries(webhook, 'status=delivered');
    expect([deliveries.length, inbox.requests.length]).toEqual([10 * rounds, 11 * rounds]);
    expect(inbox.ids.sort()).toEqual(
      deliveries.flatMap(({ eventId, attemptCount }) => times(attemptCount, () => eventId)).sort(),
    );
  }
  const sends = await Promise.all(servers.map(sendsOf));
  expect(sends.reduce((a, b) => a + b)).toBe(20 * 11 * rounds);
  expect(Math.min(...sends)).toBeGreaterThan(0);
});

test('maxConcurrency holds across all three', async () => {
  const org = await admin.newOrg();
  const inbox = receiver.inbox(slowly(300));
  const webhook = await org.register(inbox, { maxConcurrency: 4 });
  const ids = await emitThroughAll(org, 25);
  await org.drained(webhook);
  expect([inbox.ids.sort(), inbox.mostOpen]).toEqual([ids, 4]);
});

test('rateLimit holds across all three', async () => {
  const org = await admin.newOrg();
  const webhook = await org.register(receiver.inbox(), { rateLimit: 20 });
  const ids = await emitThroughAll(org, 45);
  await org.drained(webhook);
  const starts = [];
  for (const id of ids) starts.push(Date.parse((await org.delivery(webhook, { id })).attempts[0].startedAt));
  starts.sort();
  expect(Math.min(...starts.slice(20).map((start, index) => start - starts[index]))).toBeGreaterThanOrEqual(
    1000,
  );
});

test('ordered holds across all three', async () => {
  const org = await admin.newOrg();
  const inbox = receiver.inbox(slowly(30));
  const webhook = await org.register(inbox, { ordered: true });
  const rounds = [];
  for (let round = 0; round < 15; round++) rounds.push(await emitThroughAll(org, 1));
  await org.drained(webhook);
  expect([inbox.ids, inbox.mostOpen]).toEqual([rounds.flat(), 1]);
});
