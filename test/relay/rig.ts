import { afterAll, beforeAll } from '@jest/globals';
import { openOutbox } from '../../src/cli/relay/open-outbox.js';
import { takeDatabase } from '../support/database-pool.js';
import { ADMIN_KEY, testEnvironment } from '../support/environment.js';
import { freshDatabaseUri } from '../support/mongo.js';
import { MAIN, spawnHookline, startServer } from '../support/process.js';
import { startReceiver } from '../support/receiver.js';
import { Admin, type Tenant } from '../support/rest.js';
import { until } from '../support/until.js';
import { startMeddler } from './meddler.js';
import { startPostgres } from './postgres-server.js';
import { mongoSource, newPostgresDatabase, type Source } from './sources.js';

export const KINDS = ['PostgreSQL', 'MongoDB'] as const;
export type Kind = (typeof KINDS)[number];

/** Many cases run at once, on a machine that may be busy. */
export const eventually = <T>(check: () => T | Promise<T>) => until(check, { timeoutMs: 240_000 });

export const portOf = (address: string) => Number(/127\.0\.0\.1:(\d+)/.exec(address)![1]);

export const range = (count: number, from = 0) => Array.from({ length: count }, (_, n) => from + n);

/** Rows whose data is just their number. */
export const rowsOf = ({ orgId }: { orgId: string }, numbers: number[]) =>
  numbers.map((n) => ({ orgId, type: 'invoice.paid', data: String(n) }));

/** An org's events, in the order in which they were stored. */
export const eventsOf = async (org: Tenant) => (await org.all('/v1/events?pageSize=250', 'events')).reverse();

export const numbersOf = async (org: Tenant) => (await eventsOf(org)).map(({ data }) => data);

export const emptied = (source: Source, left = 0) => eventually(async () => (await source.count()) === left);

async function startHookline() {
  const receiver = await startReceiver();
  const server = await startServer(testEnvironment(await takeDatabase(), [receiver.origin]));
  const admin = new Admin(server.httpUrl, ADMIN_KEY);
  // Dozens of changes at once would run into their time limits on a busy machine.
  let lastChange: Promise<unknown> = Promise.resolve();
  const inTurn = <T>(change: () => Promise<T>) =>
    (lastChange = lastChange.then(change, change)) as Promise<T>;
  const newOrg = (id?: string) =>
    inTurn(async () => admin.newKey((await admin.ok('POST', '/v1/orgs', { id, name: 'Acme' })).id));
  return {
    admin,
    grpcAddress: server.grpcAddress,
    newOrg,
    newServiceKey: () => inTurn(() => admin.newServiceKey(['event:emit'])),
    async newEndpoint(settings = {}) {
      const [org, inbox] = [await newOrg(), receiver.inbox()];
      await inTurn(() => org.register(inbox, settings));
      return { org, inbox };
    },
    stop: () => Promise.all([server.kill(), receiver.close()]),
  };
}

/** One Hookline for all cases, and the means to run relays against it. */
export function useRelays() {
  const cleanUps: (() => unknown)[] = [];
  afterAll(async () => {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  });
  const hookline = {} as Awaited<ReturnType<typeof startHookline>>;
  let serviceKey: string;
  beforeAll(async () => {
    Object.assign(hookline, await startHookline());
    cleanUps.push(hookline.stop);
    serviceKey = (await hookline.newServiceKey()).token!;
  });

  function closeLater<Thing extends { close(): unknown }>(thing: Thing): Thing {
    cleanUps.push(() => thing.close());
    return thing;
  }

  function start({ uri }: { uri: string }, command: string[], env = {}) {
    const settings = {
      HOOKLINE_ADDRESS: hookline.grpcAddress,
      HOOKLINE_KEY: serviceKey,
      HOOKLINE_RELAY_FROM: uri,
    };
    const running = spawnHookline({ ...settings, ...env }, { command });
    cleanUps.push(running.kill);
    return running;
  }

  const outcomeOf = async ({ exited, output }: ReturnType<typeof start>) => ({
    code: await exited,
    output: output(),
  });

  const command = (source: { uri: string }, args: string[], env = {}) =>
    outcomeOf(start(source, [process.execPath, MAIN, ...args], env));

  const runScript = (source: { uri: string }, script: string, env = {}) =>
    outcomeOf(
      start(
        source,
        ['bash', '--norc', '-ec', `hookline() { "$0" "$MAIN" "$@"; }\n${script}`, process.execPath],
        {
          ...env,
          MAIN,
        },
      ),
    );

  /** By default it has no --poll to fall back on, so whatever it emits, its watch woke it for. */
  async function startRelay(source: { uri: string }, env = {}, args = ['relay', '--poll', '1h']) {
    const relay = start(source, [process.execPath, MAIN, ...args, '--metrics-port', '0'], env);
    const url = await eventually(() => /"metricsUrl":"(.*?)"/.exec(relay.output())?.[1]);
    async function metric(name: string): Promise<number> {
      const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
      return Number(lines.find((line) => line.startsWith(`hookline_relay_${name} `))!.split(' ')[1]);
    }
    return { ...relay, url, metric, status: async (path: string) => (await fetch(url + path)).status };
  }

  /** The settings that send a relay's batches through `onBatch`. */
  async function through(onBatch: Parameters<typeof startMeddler>[1]) {
    return { HOOKLINE_ADDRESS: closeLater(await startMeddler(hookline.grpcAddress, onBatch)).address };
  }

  return { hookline, closeLater, runScript, command, startRelay, through };
}

/** Adds one server of each kind for all cases, each of which gets a database of its own. */
export function useRig() {
  const relays = useRelays();
  const { closeLater } = relays;
  let postgresUri: string;
  beforeAll(async () => {
    const postgres = await startPostgres(['fsync=off', 'max_connections=200']);
    closeLater({ close: postgres.stop });
    postgresUri = postgres.uri;
  });

  async function newDatabase(kind: Kind): Promise<Source> {
    if (kind === 'MongoDB') return closeLater(mongoSource(freshDatabaseUri()));
    return closeLater(await newPostgresDatabase(postgresUri));
  }

  async function newOutbox(kind: Kind): Promise<Source> {
    const source = await newDatabase(kind);
    const outbox = await openOutbox(source.uri);
    await outbox.init().finally(() => outbox.close());
    return source;
  }

  return { ...relays, newDatabase, newOutbox };
}
