import { persist } from '../concurrency/waiting.js';
import { warnOf, type Uses } from '../context.js';

/** Builds the indexes that a migration has left for later, while the process serves. Returns how to stop waiting. */
export async function indexTagsInBackground(context: Uses<'store' | 'log'>): Promise<() => Promise<void>> {
  const { store, log } = context;
  if (await store.hasTagIndexes()) return () => Promise.resolve();
  const stopping = new AbortController();
  log.info('Building the indexes of tags; searches by tag are refused until they are ready');
  const building = persist(
    () => store.buildTagIndexes(stopping.signal),
    warnOf(context, 'Could not build the indexes of tags yet'),
    stopping.signal,
  ).then(
    () => log.info('The indexes of tags are ready'),
    () => undefined,
  );
  return () => {
    stopping.abort();
    return building;
  };
}
