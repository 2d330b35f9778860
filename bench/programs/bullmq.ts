// A BullMQ job for each attempt. Finished jobs are kept, as the record of their deliveries.
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { offer } from '../rig/program.js';
import { serveEmits, type Attempt, type RivalSettings } from '../rig/rival.js';
import { createSignedPost } from '../rig/signing.js';

const QUEUE = 'attempts';

async function start({
  destination,
  targets,
  concurrency,
  connection,
}: RivalSettings & { connection: { host: string; port: number } }) {
  const post = createSignedPost(destination);
  const redis = new Redis(connection);
  const queue = new Queue<Attempt>(QUEUE, { connection });
  const worker = new Worker<Attempt>(
    QUEUE,
    ({ data }) => post(data.url, data.eventId, Buffer.from(data.body)),
    {
      connection,
      concurrency,
    },
  );
  worker.on('error', console.error);
  worker.on('failed', (_job, error) => console.error(error));
  await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);

  const address = await serveEmits(targets, (attempts) =>
    queue.addBulk(attempts.map((data) => ({ name: 'attempt', data }))),
  );
  return {
    address: () => address,
    isSettled: async () => (await queue.getJobCountByTypes('active', 'waiting')) === 0,
    countRecorded: () => queue.getCompletedCount(),
    storedBytes: async () => Number(/used_memory:(\d+)/.exec(await redis.info('memory'))![1]),
  };
}

export type StartBullmq = typeof start;
offer(start);
