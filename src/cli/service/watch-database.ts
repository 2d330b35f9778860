import { repeat, within, type Loop } from '../../concurrency/waiting.js';
import type { Context } from '../../delivery/context.js';
import { SECOND } from '../../rules/time.js';

const PATIENCE_MS = 4 * SECOND;
const BACKLOG_CAP = 1_000_000;

/** Tells the listener whenever the database stops or starts answering. */
export function watchDatabase({ store, log, metrics }: Context, onChange: (isUp: boolean) => void): Loop {
  let wasUp = true;
  function observe(isUp: boolean, err?: unknown): void {
    metrics.databaseUp.set(Number(isUp));
    if (isUp === wasUp) return;
    wasUp = isUp;
    if (isUp) log.info('The database answers again');
    else log.error({ err }, 'The database does not answer');
    onChange(isUp);
  }
  return repeat(
    SECOND,
    // A real read, since a mongos answers `ping` even when its shards are gone.
    async () => observe(await within(PATIENCE_MS, store.meta.schemaVersion())),
    (error) => observe(false, error),
  );
}

export async function measureBacklog({ store, clock, metrics }: Context): Promise<void> {
  const now = clock.now().getTime();
  let oldest = now;
  for await (const { dueAt } of store.queue.lanesWaiting()) oldest = Math.min(oldest, dueAt.getTime());
  metrics.oldestDue.set((now - oldest) / SECOND);
  metrics.backlog.set(await store.queue.countWaiting(BACKLOG_CAP));
}
