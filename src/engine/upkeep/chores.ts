import type { Context } from '../../context.js';
import { before, HOUR, MINUTE, SECOND } from '../../rules/time.js';
import type { Intake } from '../intake/intake.js';
import { SCHEDULE_EVERY_MS, type Chore } from '../jobs/waker.js';
import { announce } from '../notices/announce.js';
import { announceExpiringKeys } from '../notices/expiring-keys.js';
import { disableForLapsedKeys } from './lapsed-keys.js';
import { protectHistory } from './protect-history.js';
import { finishPurges, STRAGGLERS_MS } from './purge.js';
import { applyRetention, RETENTION_EVERY_MS } from './retention.js';
import { Sweep } from './sweep.js';
import type { Takeover } from './takeover.js';

export interface ChoreDefinition {
  everyMs: number;
  /** It may take hours, and rests while live traffic is slow. */
  usesHeadroom?: true;
  /** Does a bounded piece of the work. True if there is more. */
  step: () => Promise<boolean>;
}

export function defineChores(
  context: Context,
  takeover: Takeover,
  intake: Intake,
): Record<Chore, ChoreDefinition> {
  const { store, clock } = context;
  const sweep = new Sweep(context);
  return {
    dueLanes: { everyMs: SCHEDULE_EVERY_MS, step: () => sweep.run() },
    lostAttempts: { everyMs: 15 * SECOND, step: () => takeover.reportLostAttempts() },
    lapsedKeys: { everyMs: 15 * SECOND, step: () => disableForLapsedKeys(context) },
    announce: { everyMs: 15 * SECOND, step: () => announce(context, intake) },
    expiringKeys: { everyMs: 5 * MINUTE, step: () => announceExpiringKeys(context, intake) },
    retention: { everyMs: RETENTION_EVERY_MS, step: () => applyRetention(context) },
    usage: { everyMs: 30 * SECOND, step: () => store.usage.countSome(before(clock.now(), STRAGGLERS_MS)) },
    purge: { everyMs: 10 * SECOND, step: () => finishPurges(context) },
    dictionaries: { everyMs: HOUR, step: () => store.dictionaries.removeUnused().then(() => false) },
    protectHistory: { everyMs: MINUTE, usesHeadroom: true, step: () => protectHistory(context) },
  };
}
