// A BullMQ job for each attempt. Finished jobs are kept, as the record of their deliveries.
import { Queue, Worker } from 'bullmq';
import type { Target } from '../load/events.js';
import { offer } from '../rig/program.js';
import { serveEmits, type Attempt } from '../rig/rival.js';
import { createSignedPost } from '../rig/signing.js';

const QUEUE = 'attempts';

// For jobs that mostly wait. Many at once also share each of Redis's writes to disk.
const CONCURRENCY = 256;

interface Settings {
  origin: string;
  targets: Target[];
  connection: { host: string; port: number };
}

async function start({ origin, targets, connection }: Settings) {
  const post = createSignedPost(origin);
  const queue = new Queue<Attempt>(QUEUE, { connection });
  const worker = new Worker<Attempt>(
    QUEUE,
    ({ data }) => post(data.url, data.eventId, Buffer.from(data.body)),
    {
      connection,
      concurrency: CONCURRENCY,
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
  };
}

export type StartBullmq = typeof start;
offer(start);
