// A gRPC server with scripted answers, for faults that the real one does not produce on demand.
import { promisify } from 'node:util';
import { Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import { ErrorInfo, RetryInfo } from '../../clients/typescript/src/gen/google/rpc/error_details.js';
import { Status } from '../../clients/typescript/src/gen/google/rpc/status.js';
import { AccessServiceService } from '../../clients/typescript/src/gen/hookline/v1/access.js';
import { ControlServiceService } from '../../clients/typescript/src/gen/hookline/v1/control.js';
import { EventServiceService } from '../../clients/typescript/src/gen/hookline/v1/event.js';
import { WebhookServiceService } from '../../clients/typescript/src/gen/hookline/v1/webhook.js';
import { reservePort } from '../support/ports.js';

export async function startScriptedServer(handlers, credentials = ServerCredentials.createInsecure()) {
  const server = new Server();
  server.addService(AccessServiceService, handlers);
  server.addService(ControlServiceService, handlers);
  server.addService(EventServiceService, handlers);
  server.addService(WebhookServiceService, handlers);
  const port = await reservePort();
  await promisify(server.bindAsync).call(server, `127.0.0.1:${port}`, credentials);
  return { port, address: `127.0.0.1:${port}`, stop: () => server.forceShutdown() };
}

const statuses = {
  overloaded: status.RESOURCE_EXHAUSTED,
  unavailable: status.UNAVAILABLE,
  unauthenticated: status.UNAUTHENTICATED,
  internal: status.INTERNAL,
};

export function refusal(reason: keyof typeof statuses, { message = 'No', retryAfterSeconds = 0 } = {}) {
  const pack = (name, type, fields) => ({
    typeUrl: `type.googleapis.com/google.rpc.${name}`,
    value: type.encode(type.fromPartial(fields)).finish(),
  });
  const details = [
    pack('ErrorInfo', ErrorInfo, { reason: reason.toUpperCase() }),
    pack('RetryInfo', RetryInfo, { retryDelay: { seconds: retryAfterSeconds } }),
  ];
  const code = statuses[reason];
  const metadata = new Metadata();
  metadata.set('grpc-status-details-bin', Buffer.from(Status.encode({ code, message, details }).finish()));
  return { code, details: message, metadata };
}

export const eventWithId = (id) => ({
  id,
  orgId: 'acme',
  type: 'a.b',
  tags: [],
  channels: [],
  timestamp: new Date(),
  createdAt: new Date(),
});
