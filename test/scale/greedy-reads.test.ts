import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { createIdMaker } from '../../src/rules/ids.js';
import { OrgKeys } from '../../src/store/encryption/org-keys.js';
import { EndpointCipher } from '../../src/store/endpoints/endpoint-cipher.js';
import { useDatabase } from '../support/database-pool.js';
import { ADMIN_KEY, keyring, testEnvironment } from '../support/environment.js';
import { times } from '../support/expectations.js';
import { MAIN, startServer } from '../support/process.js';
import { startReceiver } from '../support/receiver.js';
import { Admin } from '../support/rest.js';

const uri = await useDatabase();
const receiver = await startReceiver();
const server = await startServer(testEnvironment(uri, [receiver.origin]), {
  command: [process.execPath, '--max-old-space-size=256', MAIN, 'serve'],
});
const admin = new Admin(server.httpUrl, ADMIN_KEY);
const mongo = new MongoClient(uri);
afterAll(() => Promise.all([receiver.close(), server.kill(), mongo.close()]));

const peakMb = () => /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))[1] / 1024;

async function expectToSurvive(count, caller, path) {
  const statuses = await Promise.all(
    times(count, async () => {
      const response = await fetch(server.httpUrl + path, {
        headers: { authorization: `Bearer ${caller.token}` },
      });
      await response.body.pipeTo(new WritableStream());
      return response.status;
    }),
  );
  expect(statuses).toContain(200);
  expect(statuses.filter((status) => status !== 200 && status !== 429)).toEqual([]);
  expect(peakMb()).toBeLessThan(500);
}

test('a read-only link lists 20 events of 1 MB, 100 times at once', async () => {
  const org = await admin.newOrg();
  for (let n = 0; n < 20; n++) await org.emit('a', 'x'.repeat(1_000_000));
  await expectToSurvive(100, await org.newLink({ readOnly: true }), '/v1/events');
});

test("an org with 300 endpoints of 60 kB reads an event's deliveries, and its endpoints, 50 times at once", async () => {
  const org = await admin.newOrg();
  const transform = `function transform(event) { return { body: event }; } // ${'x'.repeat(60_000)}`;
  const { id } = await org.register(receiver.inbox(), { transform, disabled: true });
  const [endpoints, newId] = [mongo.db().collection('endpoints'), createIdMaker()];
  const row = await endpoints.findOne({ _id: id });
  const cipher = new EndpointCipher(new OrgKeys(mongo.db(undefined, { promoteBuffers: true }), keyring));
  const copies = times(299, () => ({ ...row, _id: newId('wh', new Date()), transform }));
  const rows = await Promise.all(copies.map((copy) => cipher.sealed(copy, copy)));
  await endpoints.insertMany(rows, { ignoreUndefined: true });
  const path = `/v1/events/${(await org.emit()).id}/deliveries`;

  await expectToSurvive(50, org, path);
  await expectToSurvive(50, org, '/v1/webhooks?pageSize=250');
  expect((await org.ok('GET', path)).skipped).toHaveLength(300);
  expect(await org.all('/v1/webhooks?pageSize=250', 'webhooks')).toHaveLength(300);
});
