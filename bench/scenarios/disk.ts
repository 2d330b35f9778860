import { ALL_SHAPES, businessData } from '../load/business-events.js';
import { generate, newStream } from '../load/generate.js';
import type { Bench } from '../rig/bench.js';
import { bytesOnDisk } from '../rig/databases.js';
import { startHookline } from '../rig/hookline.js';
import { connectDatabase, openSite } from '../rig/site.js';
import { until } from '../../test/support/until.js';

const BATCH_BYTES = 250_000;
const MOST_BYTES_OF_A_SHAPE = 50_000_000;

/** What an event takes with its index entries in MongoDB's files, for one shape of data after another. */
export async function disk(bench: Bench) {
  const site = await openSite(bench);
  const server = await startHookline(bench, site);
  const db = connectDatabase(bench);
  const measure = () => bytesOnDisk(db.collection('events'));
  const others: Record<string, number> = {};
  for (const shape of ALL_SHAPES) {
    const type = `${shape}.updated`;
    const targets = (await site.register(20, { perOrg: 1 })).map((target) => ({ ...target, type }));
    await site.setOptions(targets, { eventTypes: [type] });
    const typicalBytes = businessData(shape, 0).length;
    const count = Math.min(bench.sizes.backlog, Math.ceil(MOST_BYTES_OF_A_SHAPE / typicalBytes));
    const batchSize = Math.min(Math.ceil(BATCH_BYTES / typicalBytes), 250);
    const before = await measure();
    let [n, dataBytes] = [0, 0];
    await generate({ stream: newStream(), targets, count, callers: 2, batchSize }, (events) => {
      const shaped = events.map((event) => ({ ...event, dataJson: businessData(shape, n++) }));
      for (const { dataJson } of shaped) dataBytes += Buffer.byteLength(dataJson);
      return server.emitBatch(shaped);
    });
    await until(site.isSettled, { timeoutMs: 300_000 });
    others[`${shape}, bytes of data`] = dataBytes / count;
    others[`${shape}, bytes on disk`] = ((await measure()) - before) / count;
  }
  return { others };
}
