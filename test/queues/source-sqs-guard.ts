import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { sleep } from '../../src/support/concurrency/waiting.js';
import { listenOnLoopback } from '../support/ports.js';

const CONTENT_TYPE = { 'content-type': 'application/x-amz-json-1.0' };
const POLL_MS = 250;

export interface SqsCall {
  /** The permission that the call needs, such as `sqs:DeleteMessage` for a `DeleteMessageBatch`. */
  action: string;
  queue: string;
  input: { QueueUrl: string; Entries?: { Id: string }[] };
}

export interface SqsAnswer {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

/** SQS's JSON protocol names an error twice: by its type, and by the code that the query protocol had for it. */
export const sqsRefusal = (type: string, code: string): SqsAnswer => ({
  status: 403,
  headers: { 'x-amzn-query-error': `${code};Sender` },
  body: { __type: `com.amazon.coral.service#${type}`, message: 'Refused' },
});

export type Judge = (call: SqsCall) => SqsAnswer | undefined;

/**
 * moto breaks a FIFO group's order in ways that SQS does not: in calls that overlap, in a long poll, which also outlives
 * its caller, and when a visibility timeout ends. So a queue's calls take turns here, and a long poll is short ones.
 */
export function correctedMoto(url: string) {
  const queues = new Map<string, { last: Promise<unknown>; emptyAt: number }>();
  return async (operation: string, input, authorization: string, gone: AbortSignal): Promise<SqsAnswer> => {
    const { QueueUrl } = input;
    const name = QueueUrl.split('/').at(-1);
    const queue = queues.get(name) ?? { last: Promise.resolve(), emptyAt: 0 };
    queues.set(name, queue);
    const inTurn = <T>(work: () => Promise<T>) => (queue.last = queue.last.then(work, work)) as Promise<T>;
    async function call(target: string, request: object) {
      const headers = { ...CONTENT_TYPE, 'x-amz-target': `AmazonSQS.${target}`, authorization };
      const answer = await fetch(url, { method: 'POST', headers, body: JSON.stringify(request) });
      return { status: answer.status, body: JSON.parse((await answer.text()) || '{}') };
    }
    if (operation !== 'ReceiveMessage') return inTurn(() => call(operation, input));

    async function receive() {
      gone.throwIfAborted();
      const short = { ...input, WaitTimeSeconds: 0 };
      const answer = await call(operation, short);
      if (!answer.body.Messages?.length || !name.endsWith('.fifo')) return answer;
      // After a timeout moto begins with the group's last message. After messages are given back, with its first.
      const Entries = answer.body.Messages.map(({ ReceiptHandle }, n) => ({
        Id: `${n}`,
        ReceiptHandle,
        VisibilityTimeout: 0,
      }));
      await call('ChangeMessageVisibilityBatch', { QueueUrl, Entries });
      return call(operation, short);
    }
    const deadline = performance.now() + input.WaitTimeSeconds * 1000;
    for (;;) {
      const answer = await inTurn(receive);
      if (answer.status !== 200 || answer.body.Messages?.length) return answer;
      // The callers that wait on one queue share its polls.
      queue.emptyAt = performance.now();
      while (performance.now() < Math.min(queue.emptyAt + POLL_MS, deadline)) await sleep(POLL_MS);
      if (performance.now() >= deadline) return answer;
      queue.emptyAt = performance.now();
    }
  };
}

/** Stands in front of moto, which refuses nothing. A call that `judge` does not answer goes through. */
export async function startSqsGuard(forward: ReturnType<typeof correctedMoto>, judge: Judge) {
  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    try {
      const input = (await json(request)) as SqsCall['input'];
      const { 'x-amz-target': target, authorization } = request.headers as Record<string, string>;
      const operation = target.replace('AmazonSQS.', '');
      const action = `sqs:${operation.replace(/Batch$/, '')}`;
      const { status, headers, body } =
        judge({ action, queue: input.QueueUrl.split('/').at(-1)!, input }) ??
        (await forward(operation, input, authorization, gone.signal));
      response.writeHead(status, { ...CONTENT_TYPE, ...headers }).end(JSON.stringify(body));
    } catch {
      response.destroy();
    }
  });
  const port = await listenOnLoopback(server);
  return {
    url: `http://127.0.0.1:${port}`,
    close: () => server.close().closeAllConnections(),
  };
}
