// These scenarios mostly wait for timeouts, so they run side by side.
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { packageRoot } from '../../src/support/package-root.js';
import { createCertificate } from '../support/certificates.js';
import { startDnsServer } from '../support/dns-server.js';
import { poll } from '../support/poll.js';
import { listenOnLoopback } from '../support/ports.js';
import { deferred, until } from '../support/until.js';
import type { Endpoint } from './ledger.js';
import { scenario, type Rig } from './rig.js';

const TWO_ATTEMPTS = { HOOKLINE_RETRY_SCHEDULE: '500ms' };

function repeatUntilClosed(response: ServerResponse, everyMs: number, write: () => void) {
  const timer = setInterval(write, everyMs);
  response.once('close', () => clearInterval(timer));
}

const endlessBody = (everyMs: number, chunk: Buffer) => (_, response: ServerResponse, arrival) => {
  response.writeHead(200).flushHeaders();
  arrival.accepted = true;
  repeatUntilClosed(response, everyMs, () => response.write(chunk));
};

const brokenAnswers = {
  hangs: () => undefined,
  resets: (_, response) => void response.socket.resetAndDestroy(),
  dripsHeaders(_, response, arrival) {
    arrival.accepted = true;
    response.socket.write('HTTP/1.1 200 OK\r\nX-Drip: ');
    repeatUntilClosed(response, 1000, () => response.socket?.write('.'));
  },
  keepsProcessing: (_, response) => repeatUntilClosed(response, 1000, () => response.writeProcessing()),
  dripsBody: endlessBody(1000, Buffer.from('.')),
  floodsBody: endlessBody(5, Buffer.alloc(16_384)),
};

/** The distinct ways in which an endpoint's deliveries ended. */
async function endings(rig: Rig, { id }: Endpoint) {
  const rows = await rig.deliveries.find({ endpointId: id }).toArray();
  const describe = ({ status, attemptCount, lastError = '' }) =>
    `${status} ${attemptCount} ${lastError}`.trim();
  return [...new Set(rows.map(describe))];
}

/** Whether all of a healthy endpoint's events came before any attempt at a hanging one had ended. */
async function overtakes(rig: Rig, healthy: Endpoint, count: number, hanging: Endpoint[]) {
  await poll(() => healthy.arrivals).toHaveLength(count);
  const endpointId = { $in: hanging.map(({ id }) => id) };
  return !(await rig.deliveries.findOne({ endpointId, 'attempts.0': { $exists: true } }));
}

test.concurrent('receivers that hang, drip, reset, answer without end or fail TLS harm only themselves', () =>
  scenario(
    'broken receivers',
    async (rig) => {
      const tls = createServer(await createCertificate(['127.0.0.1']));
      const tlsPort = await listenOnLoopback(tls);
      rig.cleanUps.push(() => tls.close());
      const origins = {
        selfSigned: `https://127.0.0.1:${tlsPort}`,
        speaksNoTls: rig.receiver.origin.replace('http:', 'https:'),
      };
      await rig.start({ env: TWO_ATTEMPTS, allow: Object.values(origins) });
      const org = await rig.newOrg();
      const broken: Record<string, Endpoint> = {};
      for (const [name, answer] of Object.entries(brokenAnswers))
        broken[name] = await rig.register(org, name, { answer, mayFail: true });
      for (const [name, origin] of Object.entries(origins))
        broken[name] = await rig.register(org, name, { origin, mayFail: true });
      const healthy = await rig.register(org, 'healthy');
      rig.ledger.faults.push(...Object.keys(broken));

      // Few enough that no circuit breaker opens and has them fail one by one.
      await rig.emit(org, 4);
      expect(await overtakes(rig, healthy, 4, [broken.hangs, broken.keepsProcessing])).toBe(true);
      await rig.settled();
      const ended = {};
      for (const [name, endpoint] of Object.entries(broken)) ended[name] = await endings(rig, endpoint);
      expect(ended).toEqual({
        hangs: ['failed 2 The request timed out: the connection was idle for 10s'],
        resets: ['failed 2 The connection was reset before an answer came'],
        keepsProcessing: ['failed 2 The request timed out: no answer came within 30s'],
        // The status line decides.
        dripsHeaders: ['delivered 1'],
        dripsBody: ['delivered 1'],
        floodsBody: ['delivered 1'],
        selfSigned: ['failed 2 The TLS certificate is self-signed'],
        speaksNoTls: ['failed 2 The server did not answer with TLS'],
      });
    },
    { allowsDuplicates: false },
  ),
);

test.concurrent('DNS that hangs for some hosts holds up no other host', () =>
  scenario(
    'hanging DNS',
    async (rig) => {
      // The process asks only this name server, which knows no address but loopback.
      const dns = await startDnsServer();
      rig.cleanUps.push(dns.close);
      const hosts = Array.from({ length: 9 }, (_, n) => `host${n}.hookline.test`);
      for (const [n, host] of hosts.entries())
        dns.hosts[host] = { addresses: ['127.0.0.1'], hangs: n < 8 ? ['A', 'AAAA'] : [] };
      const origins = hosts.map((host) => rig.receiver.origin.replace('127.0.0.1', host));
      const command = [process.execPath, join(packageRoot, 'test/faults/serve-with-dns.js'), dns.address];
      await rig.start({ env: { HOOKLINE_RETRY_SCHEDULE: '3s' }, allow: origins, command });
      const org = await rig.newOrg();
      const endpoints: Endpoint[] = [];
      for (const [n, origin] of origins.entries())
        endpoints.push(await rig.register(org, hosts[n], { origin, mayFail: n > 0 && n < 8 }));
      const [mended, ...dead] = endpoints.slice(0, 8);
      rig.ledger.faults.push(...hosts.slice(0, 8));

      await rig.emit(org, 4);
      expect(await overtakes(rig, endpoints[8], 4, [mended, ...dead])).toBe(true);
      await until(() => rig.deliveries.findOne({ endpointId: mended.id, lastError: /DNS/ }));
      dns.hosts[hosts[0]].hangs = [];
      await rig.settled();
      expect(await endings(rig, mended)).toEqual(['delivered 2']);
      for (const endpoint of dead)
        for (const ending of await endings(rig, endpoint))
          expect(ending).toMatch(/^failed 2 The DNS lookup timed out/);
    },
    { allowsDuplicates: false },
  ),
);

test.concurrent(
  "no other worker sends an attempt that outlasts its endpoint's lease, or its batch mates",
  () =>
    scenario(
      'send outlasts its lease',
      async (rig) => {
        const [owner, heir] = await Promise.all([rig.start(), rig.start()]);
        const org = (await rig.newOrg()).at(owner.httpUrl);
        const released = deferred<number>();
        const slow = await rig.register(org, 'slow', {
          maxConcurrency: 3,
          answer: () => released.promise,
        });
        await rig.emit(org, 8);
        await poll(() => slow.arrivals).toHaveLength(3);

        // Waiting out the lease would leave the sends too little of their time, so it is aged instead.
        owner.child.kill('SIGSTOP');
        const leases = rig.db.collection('leases');
        const { holder } = await leases.findOneAndUpdate({ _id: slow.id }, { $set: { until: new Date(0) } });
        rig.ledger.faults.push('lease expired');
        await org.at(heir.httpUrl).emit('wakes.the.heir');
        await until(() => leases.findOne({ _id: slow.id, holder: { $ne: holder } }));
        // The owner cannot know of an expiry that was forged, so it is told to begin nothing more.
        const exited = rig.end(owner, 'SIGTERM');
        owner.child.kill('SIGCONT');
        // A whole turn of the new owner, in which it must send nothing.
        await sleep(3000);
        expect(slow.arrivals).toHaveLength(3);
        released.resolve(200);
        await exited;
        await rig.settled();
        expect(await endings(rig, slow)).toEqual(['delivered 1']);
      },
      { allowsDuplicates: false },
    ),
);
