import type { Outbox } from './outbox.js';

/** Loads only the driver that the URI needs. No error repeats any part of the URI, which may hold a password. */
export async function openOutbox(uri: string): Promise<Outbox> {
  if (/^postgres(ql)?:\/\//.test(uri)) return new (await import('./postgres/outbox.js')).PostgresOutbox(uri);
  if (/^mongodb(\+srv)?:\/\//.test(uri)) return new (await import('./mongo/outbox.js')).MongoOutbox(uri);
  throw new Error(
    "An outbox's URI must begin with postgres://, postgresql://, mongodb:// or mongodb+srv://, and a queue's with amqp://, amqps:// or https://",
  );
}
