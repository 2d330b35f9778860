import { promisify } from 'node:util';
import { Server, ServerCredentials, type handleUnaryCall } from '@grpc/grpc-js';
import {
  BatchEmitEventsResponse,
  EventServiceService,
  type BatchEmitEventsRequest,
} from '../../clients/typescript/src/gen/hookline/v1/event.js';
import type { Target } from '../load/events.js';
import { newEnvelope } from './rows.js';
import type { Destination } from './signing.js';

export interface RivalSettings {
  destination: Destination;
  targets: Target[];
  /** How many jobs run at once. */
  concurrency: number;
}

/** The data of a rival's job: all that an attempt needs, so that it reads nothing else. */
export interface Attempt {
  url: string;
  eventId: string;
  body: string;
}

/**
 * Hookline's batch call in front of another queue. Returns its address. It checks no key, validates nothing,
 * ignores idempotency keys and keeps its endpoints in memory, all of which is in the rival's favour.
 */
export async function serveEmits(targets: Target[], enqueue: (attempts: Attempt[]) => Promise<unknown>) {
  const urls = new Map(targets.map(({ orgId, type, url }) => [`${orgId} ${type}`, url]));

  const batchEmit: handleUnaryCall<BatchEmitEventsRequest, BatchEmitEventsResponse> = (
    { request },
    answer,
  ) => {
    const timestamp = new Date();
    const accepted = request.events.map(({ orgId, type, payload }) => {
      const { id, body } = newEnvelope(type, payload!.value as string, timestamp);
      return {
        attempt: { url: urls.get(`${orgId} ${type}`)!, eventId: id, body: body.toString() },
        result: { event: { id, orgId, type, timestamp, createdAt: timestamp }, deliveryCount: 1 },
      };
    });
    const results = accepted.map(({ result }) => result);
    enqueue(accepted.map(({ attempt }) => attempt)).then(
      () => answer(null, BatchEmitEventsResponse.create({ results })),
      answer,
    );
  };

  const server = new Server();
  server.addService({ batchEmit: EventServiceService.batchEmitEvents }, { batchEmit });
  const port = await promisify(server.bindAsync.bind(server))(
    '127.0.0.1:0',
    ServerCredentials.createInsecure(),
  );
  return `127.0.0.1:${port}`;
}
