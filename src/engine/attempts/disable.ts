import type { Uses } from '../../context.js';
import { maskUrl } from '../../rules/network/masked-url.js';
import { OPERATOR_ORG } from '../../store/access/orgs.js';
import type { Notice } from '../../store/coordination/notices.js';
import { addressOf, type Disabling, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import type { Transaction } from '../../store/mongo/queries.js';

export type News = Pick<Notice, 'channel' | 'disabledReason' | 'isFailing'>;

/** One notice for each piece of news about an endpoint, unless its channel has nobody to tell. */
export function noticesFor({ newId }: Uses<'newId'>, endpoint: Endpoint, at: Date, news: News[]): Notice[] {
  const { _id: endpointId, orgId, contactEmail } = endpoint;
  const url = maskUrl(addressOf(endpoint));
  const about = { orgId, endpointId, url, contactEmail, createdAt: at, dueAt: at };
  return news
    .filter(({ channel }) => (channel === 'mail' ? contactEmail : orgId !== OPERATOR_ORG))
    .map((each) => ({ _id: newId('ntc', at), ...each, ...about }));
}

/** Disables active endpoints on Hookline's own decision, and stores the notices. Call `sendNotices` after the commit. */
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
  const news = (['event', 'mail'] as const).map((channel) => ({ channel, disabledReason: reason }));
  await store.notices.insert(
    endpoints.flatMap((endpoint) => noticesFor(context, endpoint, at, news)),
    session,
  );
}

export function sendNotices({ waker }: Uses<'waker'>): void {
  void waker.wake('upkeep', { chore: 'announce' });
  void waker.wake('mail', {});
}
