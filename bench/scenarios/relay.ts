import { randomUUID } from 'node:crypto';
import { connect } from 'amqplib';
import { startPostgres } from '../../test/relay/postgres-server.js';
import { postgresSource, mongoSource, type Source } from '../../test/relay/sources.js';
import { withDatabase } from '../../test/support/mongo.js';
import { spawnHookline } from '../../test/support/process.js';
import { startRabbitMq } from '../../test/support/rabbitmq-server.js';
import { until } from '../../test/support/until.js';
import type { BenchEvent } from '../load/events.js';
import { generate, type Load } from '../load/generate.js';
import { sideBySide } from '../load/side-by-side.js';
import { now } from '../load/timing.js';
import type { Bench } from '../rig/bench.js';
import { distFile } from '../rig/build.js';
import { startHookline } from '../rig/hookline.js';
import { openSite } from '../rig/site.js';
import { ENDPOINTS, plainEmits } from './throughput.js';

const toRow = ({ target: { orgId, type }, dataJson }: BenchEvent) => ({ orgId, type, data: dataJson });

/** An outbox, or with `queueFlags` a queue. */
type Filled = Pick<Source, 'uri' | 'count' | 'close'> & {
  insert(rows: ReturnType<typeof toRow>[]): Promise<unknown>;
  queueFlags?: string[];
};

async function startRelay({ build, scope }: Bench, source: Filled, address: string, key: string) {
  const env = { HOOKLINE_RELAY_FROM: source.uri, HOOKLINE_ADDRESS: address, HOOKLINE_KEY: key };
  const command = [
    process.execPath,
    distFile(build, 'src/cli/main.js'),
    'relay',
    ...(source.queueFlags ?? []),
  ];
  if (!source.queueFlags) {
    const init = spawnHookline(env, { command: [...command, '--init'] });
    if ((await init.exited) !== 0) throw new Error(`The outbox was not made: ${init.output()}`);
  }
  const relay = spawnHookline(env, { command });
  scope.defer(relay.kill);
  await until(() => relay.output().includes('now the active one'));

  /** The relay is frozen while the source fills, and the round's time begins when it is let go. */
  async function run(load: Load) {
    relay.child.kill('SIGSTOP');
    await generate({ ...load, callers: 2 }, (events) => source.insert(events.map(toRow)));
    relay.child.kill('SIGCONT');
    const times = new Array<number>(load.count).fill(now());
    return { emittedAt: times, acknowledgedAt: times };
  }
  return { run, pid: relay.pid };
}

/** A filled source and batched emits take turns on one Hookline, each with orgs of its own. */
async function* beside(bench: Bench, source: Filled) {
  bench.scope.defer(source.close);
  const site = await openSite(bench);
  const server = await startHookline(bench, site);
  const relay = await startRelay(bench, source, server.grpcAddress, site.token);

  return yield* sideBySide(bench, site, await plainEmits(site, server), {
    label: source.queueFlags ? 'queue' : 'outbox',
    targets: await site.register(ENDPOINTS),
    run: relay.run,
    pids: [...server.pids, relay.pid],
    isSettled: async () => (await site.isSettled()) && (await source.count()) === 0,
  });
}

export async function* relayPostgres(bench: Bench) {
  const postgres = await startPostgres();
  bench.scope.defer(postgres.stop);
  return yield* beside(bench, postgresSource(postgres.uri));
}

/** The outbox shares Hookline's mongod, and so its work is taken from the same server. */
export function relayMongo(bench: Bench) {
  return beside(bench, mongoSource(withDatabase(bench.mongoUri, `bench_outbox_${bench.build.label}`)));
}

/** Persistent messages in a durable queue with a single active consumer. */
export async function* relayRabbitMq(bench: Bench) {
  const broker = await startRabbitMq();
  bench.scope.defer(broker.stop);
  const connection = await connect(broker.uri);
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue('events', { arguments: { 'x-single-active-consumer': true } });
  await channel.assertQueue('set-aside');
  return yield* beside(bench, {
    // A frozen relay sends no heartbeats.
    uri: `${broker.uri}?heartbeat=0`,
    queueFlags: ['--queue', 'events', '--set-aside-to', 'set-aside'],
    insert(rows) {
      for (const { data, ...fields } of rows) {
        const body = `${JSON.stringify(fields).slice(0, -1)},"data":${data}}`;
        channel.sendToQueue('events', Buffer.from(body), { persistent: true, messageId: randomUUID() });
      }
      return channel.waitForConfirms();
    },
    count: async () => (await channel.checkQueue('events')).messageCount,
    close: () => connection.close(),
  });
}
