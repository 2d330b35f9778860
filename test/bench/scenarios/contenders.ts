import { BATCHED, generate, SINGLE, type Load } from '../load/generate.js';
import { connectEmitter } from '../load/grpc-emit.js';
import { measure } from '../load/measure.js';
import type { StartBullmq } from '../programs/bullmq.js';
import type { StartJobPerAttempt } from '../programs/job-per-attempt.js';
import type { StartRaw } from '../programs/raw.js';
import type { StartStorageFloor } from '../programs/storage-floor.js';
import type { Bench } from '../rig/bench.js';
import { redisServer, startRedis } from '../rig/databases.js';
import { startHookline } from '../rig/hookline.js';
import { peakResidentMb, startProgram } from '../rig/program.js';
import { seed } from '../rig/rows.js';
import { emptyDatabase, openSite, startReceiver } from '../rig/site.js';

export const ENDPOINTS = 100;

interface Variant {
  single?: boolean;
  https?: boolean;
  endpoints?: number;
  roles?: ['api', 'worker'];
}

async function hooklineContender(
  bench: Bench,
  { single, https, endpoints = ENDPOINTS, roles }: Variant = {},
) {
  const site = await openSite(bench, { https });
  const targets = await site.register(endpoints);
  const server = await startHookline(bench, site, roles);
  const run = (load: Load) => generate(load, single ? server.emitSingle : server.emitBatch);
  return { ...site, ...server, targets, pace: single ? SINGLE : BATCHED, run };
}

export const hookline = (variant?: Variant) => async (bench: Bench) => {
  const contender = await hooklineContender(bench, variant);
  return { ...(await measure(bench, contender)), overloadedCalls: contender.overloadedCalls() };
};

/** One server, measured again once its database holds ten times the rows that the first measurement left. */
export async function manyRows(bench: Bench) {
  const oneRound = { ...bench, sizes: { ...bench.sizes, rounds: 1 } };
  const contender = await hooklineContender(bench);
  const before = await measure(oneRound, contender);
  const rows = await contender.countRecorded();
  bench.say(`growing from ${rows} to ${10 * rows} stored deliveries`);
  await seed(contender.store, contender.targets, 9 * rows, 'delivered');
  return { ...(await measure(oneRound, contender)), rows: 10 * rows, before: { ...before, rows } };
}

async function throughGrpc({ scope }: Bench, rival: { pid: number; address(): Promise<string> }) {
  const { emitBatch } = connectEmitter(scope, await rival.address());
  return { pace: BATCHED, pids: [rival.pid], run: (load: Load) => generate(load, emitBatch) };
}

export async function jobPerAttempt(bench: Bench) {
  const [receiver] = await Promise.all([startReceiver(bench), emptyDatabase(bench)]);
  const targets = receiver.newTargets(ENDPOINTS);
  const settings = { origin: receiver.origin, mongoUri: bench.mongoUri, targets };
  const rival = await startProgram<StartJobPerAttempt>(bench.scope, 'job-per-attempt', settings);
  return measure(bench, { ...rival, ...(await throughGrpc(bench, rival)), receiver, targets });
}

export async function bullmq(bench: Bench) {
  if (!redisServer) {
    bench.say('not run, since there is no redis-server on PATH');
    return undefined;
  }
  const { pid: redisPid, ...connection } = await startRedis(bench.scope, redisServer, bench.folder);
  const receiver = await startReceiver(bench);
  const targets = receiver.newTargets(ENDPOINTS);
  const rival = await startProgram<StartBullmq>(bench.scope, 'bullmq', {
    origin: receiver.origin,
    targets,
    connection,
  });
  const throughput = await measure(bench, {
    ...rival,
    ...(await throughGrpc(bench, rival)),
    receiver,
    targets,
  });
  return { ...throughput, redisPeakResidentMb: await peakResidentMb([redisPid]) };
}

export async function storageFloor(bench: Bench) {
  const site = await openSite(bench);
  const targets = site.receiver.newTargets(ENDPOINTS);
  const settings = { origin: site.receiver.origin, mongoUri: bench.mongoUri };
  const loop = await startProgram<StartStorageFloor>(bench.scope, 'storage-floor', settings);
  return measure(bench, { ...site, ...loop, targets, pace: BATCHED, pids: [loop.pid] });
}

export async function raw(bench: Bench) {
  const receiver = await startReceiver(bench);
  const loop = await startProgram<StartRaw>(bench.scope, 'raw', { origin: receiver.origin });
  return measure(bench, {
    ...loop,
    receiver,
    targets: receiver.newTargets(ENDPOINTS),
    pace: SINGLE,
    pids: [loop.pid],
  });
}
