// Notes when each event first arrives, and checks that it is whole, signed and at the right endpoint.
import { once } from 'node:events';
import type { IncomingMessage, RequestListener } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'amqplib';
import { Webhook } from 'standardwebhooks';
import type { Certificate } from '../../test/support/certificates.js';
import { labelsIn } from '../load/events.js';
import { now } from '../load/timing.js';
import { offer } from '../rig/program.js';
import { SECRET } from '../rig/signing.js';

/** The first part of an endpoint's path. One that is `shared` is prompt, and gets events that are for others too. */
export type Behaviour = 'prompt' | 'shared' | 'distant' | 'slow' | 'hanging' | 'down';

const DISTANT_MS = 50;
const SLOW_MS = 5000;
const STALL_MS = 45_000;

// Checking them all would make the receiver the slowest part.
const VERIFY_ONE_IN = 199;
const ACK_ONE_IN = 100;

const verifier = new Webhook(SECRET);
const streams = new Map<number, Map<number, number>>();
let duplicates = 0;
let sqsCalls = 0;
let fault: unknown;

function arrivalsOf(stream: number): Map<number, number> {
  if (fault) throw fault;
  if (!streams.has(stream)) streams.set(stream, new Map());
  return streams.get(stream)!;
}

function note({ url, headers }: Pick<IncomingMessage, 'url' | 'headers'>, body: Buffer): void {
  const isBatch = headers['webhook-id']?.includes('bat_');
  for (const label of labelsIn(body, isBatch)) {
    if (!url?.endsWith(label.endpointId)) throw new Error(`${url} got an event that is not for it`);
    const arrivals = arrivalsOf(label.stream);
    if (arrivals.has(label.n)) duplicates += 1;
    else arrivals.set(label.n, now());
    if (label.n % VERIFY_ONE_IN === 0) verifier.verify(body, headers as Record<string, string>);
  }
}

interface SqsEntry {
  Id: string;
  MessageBody: string;
  MessageAttributes: Record<string, { StringValue: string }>;
}

/** Takes every entry of a SendMessageBatch, and gives the answer. */
function answerAsSqs(body: Buffer): string {
  const { QueueUrl: url, Entries } = JSON.parse(String(body)) as { QueueUrl: string; Entries: SqsEntry[] };
  sqsCalls += 1;
  for (const { MessageBody, MessageAttributes } of Entries) {
    const headers = Object.entries(MessageAttributes).map(([name, { StringValue }]) => [name, StringValue]);
    note({ url, headers: Object.fromEntries(headers) }, Buffer.from(MessageBody));
  }
  return JSON.stringify({ Successful: Entries.map(({ Id }) => ({ Id })) });
}

/** A message's routing key names its endpoint. */
async function consume(uri: string, queue: string): Promise<void> {
  const connection = await connect(uri, { noDelay: true });
  connection.on('error', (error) => (fault ??= error));
  const channel = await connection.createChannel();
  await channel.consume(queue, (message) => {
    note({ url: message!.fields.routingKey, headers: message!.properties.headers! }, message!.content);
    if (message!.fields.deliveryTag % ACK_ONE_IN === 0) channel.ack(message!, true);
  });
}

const receive: RequestListener = (request, response) => {
  const chunks: Buffer[] = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    try {
      if (request.headers['x-amz-target']) return void response.end(answerAsSqs(Buffer.concat(chunks)));
      if (!request.url?.startsWith('/shared/')) note(request, Buffer.concat(chunks));
    } catch (error) {
      fault ??= error;
    }
    const answer = () => response.writeHead(204).end();
    if (/^\/(prompt|shared)\//.test(request.url ?? '')) answer();
    else if (request.url?.startsWith('/distant/')) setTimeout(answer, DISTANT_MS);
    else if (request.url?.startsWith('/slow/')) setTimeout(answer, SLOW_MS);
    else if (request.url?.startsWith('/down/')) response.writeHead(503).end();
  });
};

/** Resolves once so many different events of the stream have arrived, and rejects when they stop coming. */
async function waitFor(stream: number, count: number): Promise<void> {
  let [seen, seenAt] = [0, now()];
  for (let size; (size = arrivalsOf(stream).size) < count; await sleep(5)) {
    if (size > seen) [seen, seenAt] = [size, now()];
    if (now() - seenAt > STALL_MS) throw new Error(`Only ${size} of ${count} events arrived`);
  }
}

/** By event number, with holes for those that have not arrived. */
function arrivalTimes(stream: number): number[] {
  const times: number[] = [];
  for (const [n, time] of arrivalsOf(stream)) times[n] = time;
  return times;
}

async function start(certificate: Certificate) {
  const server = https.createServer(certificate, receive);
  server.keepAliveTimeout = 120_000;
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 8192 }), 'listening');
  return {
    origin: () => `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    waitFor,
    arrivalTimes,
    countArrived: (stream: number) => arrivalsOf(stream).size,
    duplicates: () => duplicates,
    sqsCalls: () => sqsCalls,
    consume,
  };
}

export type StartReceiver = typeof start;
offer(start);
