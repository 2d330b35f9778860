import { withoutQuery } from '../rules/url-policy.js';
import type { Disabling, Endpoint } from '../store/endpoint-row.js';
import type { Notice } from '../store/notices.js';
import { OPERATOR_ORG } from '../store/orgs.js';
import type { Transaction } from '../store/queries.js';
import type { Uses } from '../context.js';

/** The notices that an endpoint was disabled, is failing or, with neither, has recovered. */
export function noticesFor(
  { newId }: Uses<'newId'>,
  endpoint: Endpoint,
  at: Date,
  { disabledReason, isFailing }: Pick<Notice, 'disabledReason' | 'isFailing'> = {},
): Notice[] {
  const { _id: endpointId, orgId, contactEmail } = endpoint;
  const channels: Notice['channel'][] = [];
  if (orgId !== OPERATOR_ORG) channels.push('event');
  if (contactEmail && disabledReason) channels.push('mail');
  const url = withoutQuery(endpoint.url);
  const news = { orgId, endpointId, url, contactEmail, disabledReason, isFailing, createdAt: at, dueAt: at };
  return channels.map((channel) => ({ _id: newId('ntc', at), channel, ...news }));
}

/** Disables active endpoints for a reason that nobody asked for. Call `sendNotices` after the commit. */
export async function disableEndpoints(
  context: Uses<'store' | 'newId'>,
  endpoints: Endpoint[],
  { reason, at }: Required<Disabling>,
  session: Transaction,
): Promise<void> {
  const { store } = context;
  await store.endpoints.updateAll(
    endpoints,
    { status: 'disabled', disabledReason: reason, disabledAt: at },
    session,
  );
  await store.notices.insert(
    endpoints.flatMap((endpoint) => noticesFor(context, endpoint, at, { disabledReason: reason })),
    session,
  );
}

export function sendNotices({ waker }: Uses<'waker'>): void {
  void waker.wake('upkeep', { chore: 'announce' });
  void waker.wake('mail', {});
}
