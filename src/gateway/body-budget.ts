import { Transform, type Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '../rules/errors.js';
import { FairBudget } from '../support/concurrency/fair-budget.js';
import { FairQueue } from '../support/concurrency/fair-queue.js';
import { orgOfCaller } from './api-client.js';
import type { ApiConnections } from './api-connections.js';

const BUDGET_BYTES = 96 * 2 ** 20;

// A request is copied several times on its way to the store, so an owner's further requests wait, unread.
const READ_AT_ONCE_BYTES = 6 * 2 ** 20;
const QUEUE_MS = 10_000;

// Ordinary calls pass whatever the large ones are doing.
const FREE_BYTES = 64 * 1024;

const tooManyLarge = () => new Refusal('overloaded', 'Too many large requests and answers are under way');

/** Passes a body of unknown length on, but goes past the free bytes only once `admit` has resolved. */
function admitWhenLarge(body: Readable, admit: () => Promise<void>): Readable {
  let bytes = 0;
  const gate = new Transform({
    transform(chunk: Buffer, _, done) {
      const turnsLarge = bytes <= FREE_BYTES && bytes + chunk.length > FREE_BYTES;
      bytes += chunk.length;
      if (turnsLarge) admit().then(() => done(null, chunk), done);
      else done(null, chunk);
    },
  });
  // The rest of a refused body is discarded, so that a caller who is still sending gets to read the refusal.
  gate.on('error', () => body.unpipe(gate).resume());
  return body.pipe(gate);
}

/**
 * Bounds the memory that large bodies take. No request's is read until the server has said whose it is, and an
 * answer's counts until the caller has taken it.
 */
export function budgetBodies(app: FastifyInstance, api: ApiConnections, stalledReaderMs: number): void {
  const budget = new FairBudget(BUDGET_BYTES);
  const requests = new FairQueue({ share: READ_AT_ONCE_BYTES, maxOpen: Infinity });

  /** Counts the bytes against their owner until the exchange is over, which the returned signal tells. */
  async function reserve({ id, headers, socket }: FastifyRequest, reply: FastifyReply, bytes: number) {
    const { authorization = '' } = headers;
    // A key of no org is told by its token, whatever spaces and capitals come before that.
    const owner = (await orgOfCaller(api, authorization, id)) ?? authorization.split(' ').at(-1) ?? '';
    if (socket.destroyed) throw new Refusal('validation_failed', 'The connection was closed');
    const free = budget.take(owner, bytes);
    if (!free) throw tooManyLarge();

    const over = new AbortController();
    const end = () => over.abort();
    over.signal.addEventListener('abort', free);
    // The response to a pipelined request never closes if the connection ends before its turn.
    socket.setMaxListeners(0).once('close', end);
    reply.raw.once('close', () => {
      socket.off('close', end);
      end();
    });
    return { owner, signal: over.signal };
  }

  async function admit(request: FastifyRequest, reply: FastifyReply, bytes: number): Promise<void> {
    const entry = { ...(await reserve(request, reply, bytes)), weigh: () => bytes, timeoutMs: QUEUE_MS };
    const leave = requests.tryEnter(entry) ?? (await requests.wait(entry));
    if (!leave) throw tooManyLarge();
    if (entry.signal.aborted) leave();
    else entry.signal.addEventListener('abort', leave);
  }

  app.addHook('onSend', async (request, reply, answer) => {
    if (typeof answer !== 'string' || answer.length <= FREE_BYTES) return answer;
    reply.raw.setTimeout(stalledReaderMs, () => reply.raw.destroy());
    // Any other call has had its effect, and so must be answered.
    if (request.method === 'GET') await reserve(request, reply, answer.length);
    return answer;
  });

  app.addHook('preParsing', (request, reply, body, done) => {
    const { bodyLimit } = request.routeOptions;
    const declared = Number(request.headers['content-length'] ?? 0);
    if (request.headers['transfer-encoding']) {
      const gated = admitWhenLarge(body, () => admit(request, reply, bodyLimit));
      done(null, gated);
    } else if (declared > FREE_BYTES && declared <= bodyLimit) {
      admit(request, reply, declared).then(() => done(null, body), done);
    } else {
      done(null, body);
    }
  });
}
