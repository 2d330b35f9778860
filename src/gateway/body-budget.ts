import type { onRequestHookHandler } from 'fastify';
import { FairBudget } from '../concurrency/fair-budget.js';
import { Refusal } from '../rules/errors.js';

const BUDGET_BYTES = 96 * 2 ** 20;

// Ordinary calls pass whatever the large ones are doing.
const FREE_BYTES = 64 * 1024;

/** Bounds the memory that large bodies take, which are buffered before the server has checked their key. */
export function bodyBudget(): onRequestHookHandler {
  const budget = new FairBudget(BUDGET_BYTES);
  return ({ headers, routeOptions: { bodyLimit } }, reply, done) => {
    const bytes = headers['transfer-encoding'] ? bodyLimit : Number(headers['content-length'] ?? 0);
    if (bytes > FREE_BYTES && bytes <= bodyLimit) {
      const giveBack = budget.take(headers.authorization ?? '', bytes);
      if (!giveBack) throw new Refusal('overloaded', 'Too many large requests are under way');
      reply.raw.once('close', giveBack);
    }
    done();
  };
}
