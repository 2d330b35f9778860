import { withDatabase } from '../../test/support/mongo.js';
import { connectClient } from '../load/client.js';
import { BATCHED, generate, SINGLE, type Load } from '../load/generate.js';
import { measure, roughRate, type Contender } from '../load/measure.js';
import type { StartBullmq } from '../programs/bullmq.js';
import type { StartJobPerAttempt } from '../programs/job-per-attempt.js';
import type { StartRaw } from '../programs/raw.js';
import type { StartStorageFloor } from '../programs/storage-floor.js';
import type { Bench } from '../rig/bench.js';
import { emulatedRedis, nativeRedis, startRedis, storedBytes } from '../rig/databases.js';
import { startProgram } from '../rig/program.js';
import { startReceiver } from '../rig/receiver.js';
import type { RivalSettings } from '../rig/rival.js';
import { connectDatabase } from '../rig/site.js';
import { ENDPOINTS } from './throughput.js';

type Queue = Omit<Contender, 'receiver' | 'targets' | 'pace' | 'pids' | 'run'> & {
  pid: number;
  address(): Promise<string>;
};

/** Tries a queue at each concurrency, and measures it at its best. */
async function* atItsBest(
  bench: Bench,
  concurrencies: number[],
  startQueue: (bench: Bench, settings: RivalSettings) => Promise<Queue>,
) {
  const receiver = await startReceiver(bench);
  const targets = receiver.newTargets(ENDPOINTS);
  async function start(bench: Bench, concurrency: number): Promise<Contender> {
    const queue = await startQueue(bench, { destination: receiver.destination, targets, concurrency });
    const { emitBatch } = await connectClient(bench, await queue.address(), 'unchecked');
    const run = (load: Load) => generate(load, emitBatch);
    return { ...queue, receiver, targets, pace: BATCHED, pids: [queue.pid], run };
  }

  const sweep = [];
  for (const concurrency of concurrencies) {
    bench.say(`trying ${concurrency} jobs at once`);
    const rate = await bench.scope.within(async (scope) =>
      roughRate(bench, await start({ ...bench, scope }, concurrency)),
    );
    sweep.push({ concurrency, rate });
  }
  const { concurrency } = sweep.reduce((best, each) => (each.rate > best.rate ? each : best));
  return { ...(yield* measure(bench, await start(bench, concurrency))), concurrency, sweep };
}

export function jobPerAttempt(bench: Bench) {
  let starts = 0;
  return atItsBest(bench, [16, 64, 256], async ({ scope, mongodPid }, settings) => {
    const mongoUri = withDatabase(bench.mongoUri, `bench_agenda${starts++}`);
    const queue = await startProgram<StartJobPerAttempt>(scope, 'job-per-attempt', { ...settings, mongoUri });
    return { ...queue, databasePid: mongodPid };
  });
}

async function* bullmqOn(bench: Bench, redisServer: string) {
  let redisVersion: string | undefined;
  const throughput = yield* atItsBest(bench, [16, 64, 256, 1024], async ({ scope, folder }, settings) => {
    const { connection, pid, version } = await startRedis(scope, redisServer, folder);
    redisVersion = version;
    return {
      ...(await startProgram<StartBullmq>(scope, 'bullmq', { ...settings, connection })),
      databasePid: pid,
    };
  });
  return { ...throughput, redisVersion };
}

export async function* bullmq(bench: Bench) {
  if (nativeRedis) return yield* bullmqOn(bench, nativeRedis);
  bench.say('not run, since there is no redis-server on PATH');
  return undefined;
}

export async function* bullmqEmulated(bench: Bench) {
  if (bench.mongodIsEmulated) return yield* bullmqOn(bench, await emulatedRedis());
  bench.say('not run, since mongod is native');
  return undefined;
}

export async function* storageFloor(bench: Bench) {
  const receiver = await startReceiver(bench);
  const db = connectDatabase(bench);
  const settings = { destination: receiver.destination, mongoUri: bench.mongoUri };
  const loop = await startProgram<StartStorageFloor>(bench.scope, 'storage-floor', settings);
  return yield* measure(bench, {
    ...loop,
    receiver,
    targets: receiver.newTargets(ENDPOINTS),
    pace: BATCHED,
    pids: [loop.pid],
    databasePid: bench.mongodPid,
    storedBytes: () => storedBytes(db),
  });
}

export async function* raw(bench: Bench) {
  const receiver = await startReceiver(bench);
  const loop = await startProgram<StartRaw>(bench.scope, 'raw', receiver.destination);
  const targets = receiver.newTargets(ENDPOINTS);
  return yield* measure(bench, { ...loop, receiver, targets, pace: SINGLE, pids: [loop.pid] });
}
