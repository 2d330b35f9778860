import { enableEndpoint } from '../manage/endpoints.js';
import { Refusal } from '../rules/errors.js';
import { disabledReasonOf, disablingOf, type Endpoint } from '../store/endpoint-row.js';
import type { Operation } from '../store/operations.js';
import { coversOrg, coversTime, isCounting, READ_LIMIT, takeMatches, type Stage } from './stage.js';

// Each locks its org until the transaction ends.
const ENDPOINTS_PER_TRANSACTION = 20;

function isSelected(operation: Operation, endpoint: Endpoint, now: Date): boolean {
  const disabling = disablingOf(endpoint, now);
  if (!disabling || !coversOrg(operation, endpoint)) return false;
  // Schema version 1 kept no time of disabling.
  const { reason, at = endpoint.createdAt } = disabling;
  return reason === (operation.disabledReason ?? reason) && coversTime(operation, at);
}

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof Refusal)) throw error;
}

/** An endpoint is skipped if its org is full, or if it is to keep its key and that has lapsed. */
export const enabling: Stage<Endpoint> = {
  read: ({ store, clock }, operation) =>
    takeMatches(
      store.endpoints.scan(operation, operation.position),
      (endpoint) => isSelected(operation, endpoint, clock.now()),
      isCounting(operation) ? READ_LIMIT : ENDPOINTS_PER_TRANSACTION,
    ),

  async apply(context, { keyId }, rows, authored) {
    const { store, clock } = context;
    const endpoints = await store.endpoints.withIds(
      rows.map(({ _id }) => _id),
      authored.session,
    );
    let count = 0;
    for (const endpoint of endpoints.filter((each) => disabledReasonOf(each, clock.now()))) {
      if (await enableEndpoint(context, endpoint, keyId ?? endpoint.keyId, authored).catch(unlessRefused))
        count += 1;
    }
    return { count, lanes: [] };
  },
};
