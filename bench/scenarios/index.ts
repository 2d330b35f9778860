import type { Bench, Rounds } from '../rig/bench.js';
import { drain, memory } from './backlog.js';
import { disk } from './disk.js';
import { floods } from './floods.js';
import { idleLanes, largeEvents, retention, wideOutage } from './growth.js';
import { importing } from './importing.js';
import { orderedBatches, orderedByKey, stuckKey, wideFanOut, wideOrg } from './large-customers.js';
import { fairness, lightLoad, retryStorm } from './latency.js';
import { underLimit } from './limits.js';
import { bulkCancel, bulkResend, encryptingHistory } from './operations.js';
import { pulled } from './pulled.js';
import { backlogToSqs, toRabbitMq } from './queues.js';
import { relayMongo, relayPostgres, relayRabbitMq } from './relay.js';
import { bullmq, bullmqEmulated, jobPerAttempt, raw, storageFloor } from './rivals.js';
import { scheduled } from './scheduled.js';
import { ENDPOINTS, hookline, manyRows, singleOverRest, transformed } from './throughput.js';

/** Other ways to deliver, which take turns with the scenario `hookline`. */
const rivals = { raw, bullmq, bullmqEmulated, jobPerAttempt, storageFloor };

/** In the order in which they run. One that gives a promise has a single round. */
export const scenarios = {
  ...rivals,
  hookline: (bench: Bench) => hookline(bench),
  hooklineSingle: (bench: Bench) => hookline(bench, { single: true }),
  singleOverRest,
  manyOrgs: (bench: Bench) => hookline(bench, { single: true, endpoints: bench.sizes.orgs, perOrg: 1 }),
  manyEndpoints: (bench: Bench) => hookline(bench, { endpoints: 10 * ENDPOINTS }),
  splitRoles: (bench: Bench) => hookline(bench, { roles: ['api', 'worker'] }),
  threeWorkers: (bench: Bench) => hookline(bench, { roles: ['api', 'worker', 'worker', 'worker'] }),
  rateLimited: (bench: Bench) => underLimit(bench, { rateLimit: 100 }, 100),
  ordered: (bench: Bench) => underLimit(bench, { ordered: true }, 100),
  orderedDistant: (bench: Bench) => underLimit(bench, { ordered: true }, 15, 'distant'),
  orderedByKey,
  stuckKey,
  orderedBatches,
  wideOrg,
  wideFanOut,
  pulledSingly: (bench: Bench) => pulled(bench, { consumers: 16, max: 1 }, 60),
  pulledInBulk: (bench: Bench) => pulled(bench, { consumers: 2, max: 250 }, 300),
  transformed,
  relayPostgres,
  relayMongo,
  relayRabbitMq,
  toRabbitMq,
  backlogToSqs,
  lightLoad,
  fairness: fairness('draining'),
  fairnessStuck: fairness('stuck'),
  floods: floods('here'),
  floodsElsewhere: floods('elsewhere'),
  retryStorm,
  bulkCancel,
  bulkResend,
  encryptingHistory,
  scheduled,
  importing,
  drain,
  manyRows,
  memory,
  largeEvents,
  idleLanes,
  wideOutage,
  retention,
  disk,
};

export type Name = keyof typeof scenarios;

type ResultOf<Run> = Run extends Rounds<infer Result> ? Result : Awaited<Run>;

export type Results = { [Each in Name]?: ResultOf<ReturnType<(typeof scenarios)[Each]>> };

export const ALL = Object.keys(scenarios) as Name[];
export const RIVALS = Object.keys(rivals) as Name[];
export const QUICK: Name[] = [...RIVALS, 'hookline', 'hooklineSingle'];
