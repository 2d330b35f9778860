import { drain, memory } from './backlog.js';
import { bullmq, ENDPOINTS, hookline, jobPerAttempt, manyRows, raw, storageFloor } from './contenders.js';
import { fairness, lightLoad } from './latency.js';

/** In the order in which they run. */
export const scenarios = {
  raw,
  bullmq,
  jobPerAttempt,
  storageFloor,
  hookline: hookline(),
  hooklineSingle: hookline({ single: true }),
  manyEndpoints: hookline({ endpoints: 10 * ENDPOINTS }),
  https: hookline({ https: true }),
  splitRoles: hookline({ roles: ['api', 'worker'] }),
  lightLoad,
  fairness: fairness('draining'),
  fairnessStuck: fairness('stuck'),
  drain,
  manyRows,
  memory,
};

export type Name = keyof typeof scenarios;

export type Results = { [Each in Name]?: Awaited<ReturnType<(typeof scenarios)[Each]>> };

export const ALL = Object.keys(scenarios) as Name[];
export const QUICK: Name[] = ['raw', 'bullmq', 'jobPerAttempt', 'storageFloor', 'hookline', 'hooklineSingle'];
