import { Client, credentials } from '@grpc/grpc-js';
import { AccessServiceService } from '../../clients/typescript/src/gen/hookline/v1/access.js';
import {
  EventServiceService,
  type BatchEmitEventsRequest,
  type BatchEmitEventsResponse,
} from '../../clients/typescript/src/gen/hookline/v1/event.js';
import { startScriptedServer } from '../client/scripted-server.js';

type Forward = (batch: BatchEmitEventsRequest) => Promise<BatchEmitEventsResponse>;

/** Stands between a relay and the real Hookline, to lose an answer or refuse an event at a chosen moment. */
export async function startMeddler(
  address: string,
  onBatch: (batch: BatchEmitEventsRequest, forward: Forward) => Promise<BatchEmitEventsResponse>,
) {
  const upstream = new Client(address, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
  const handle =
    ({ path, requestSerialize, responseDeserialize }, meddle = (request, forward) => forward(request)) =>
    ({ request, metadata }, answer) => {
      const forward = (message) =>
        new Promise((resolve, reject) =>
          upstream.makeUnaryRequest(
            path,
            requestSerialize,
            responseDeserialize,
            message,
            metadata,
            (error, reply) => (error ? reject(error) : resolve(reply)),
          ),
        );
      meddle(request, forward).then((reply) => answer(null, reply), answer);
    };
  const server = await startScriptedServer({
    getCaller: handle(AccessServiceService.getCaller),
    batchEmitEvents: handle(EventServiceService.batchEmitEvents, onBatch),
  });
  return { address: server.address, close: () => (server.stop(), upstream.close()) };
}
