import { disablingOf, type Endpoint, type EndpointStatus } from '../../store/endpoints/endpoint-row.js';
import type { EventSummary, Skipped } from '../../store/events/event-row.js';
import type { SkipCode } from './subscriptions.js';

export interface Skip {
  endpointId: string;
  reason: 'not_subscribed' | 'filtered' | 'channel' | 'disabled' | 'not_yet_added' | 'unknown';
  path?: string;
}

// A mark is the last 30 random bits of an endpoint's id, which is plenty to tell one org's endpoints apart.
const MARK_LENGTH = 6;
const EACH_MARK = new RegExp(`.{${MARK_LENGTH}}`, 'g');

const markOf = ({ _id }: EndpointStatus) => _id.slice(-MARK_LENGTH);

export function noteSkip(skipped: Skipped, endpoint: Endpoint, code: SkipCode): void {
  if (typeof code === 'object') (skipped.filter ??= {})[markOf(endpoint)] = code.path;
  else skipped[code] = (skipped[code] ?? '') + markOf(endpoint);
}

type Why = Omit<Skip, 'endpointId'>;

/** Why an endpoint, with the options that it has now, does not want the event. */
export type CodeOf = (endpoint: EndpointStatus) => SkipCode | undefined;

function storedCode({ type, channel, filter }: Skipped, endpoint: EndpointStatus): SkipCode | undefined {
  const isAmong = (marks = '') => marks.match(EACH_MARK)?.includes(markOf(endpoint));
  const path = filter?.[markOf(endpoint)];
  if (isAmong(type)) return 'type';
  if (isAmong(channel)) return 'channel';
  return path === undefined ? undefined : { path };
}

function wasDisabledAt(endpoint: EndpointStatus, time: Date): boolean {
  const disabling = disablingOf(endpoint, time);
  if (disabling && (disabling.at ?? endpoint.createdAt) <= time) return true;
  return endpoint.disabledPeriods?.some(({ since, until }) => since <= time && time < until) ?? false;
}

function whyByCode(code: SkipCode | undefined, endpoint: EndpointStatus, createdAt: Date): Why {
  if (typeof code === 'object') return { reason: 'filtered', ...code };
  if (code) return { reason: code === 'type' ? 'not_subscribed' : code };
  // The endpoint was not active at the routing. That is a moment before the event's time, so an endpoint that was never
  // disabled must have been too new.
  const wasNeverDisabled = !endpoint.updatedAt && !disablingOf(endpoint, createdAt);
  return { reason: endpoint.createdAt > createdAt || wasNeverDisabled ? 'not_yet_added' : 'disabled' };
}

/** Why the endpoint was passed over when the event was stored, if it got no delivery. */
function whySkipped(
  { skipped, createdAt, erasedAt }: EventSummary,
  endpoint: EndpointStatus,
  codeOf: CodeOf,
): Why {
  if (!skipped) return { reason: 'unknown' };
  if (!skipped.areUnnamed) return whyByCode(storedCode(skipped, endpoint), endpoint, createdAt);
  if (endpoint.createdAt > createdAt) return { reason: 'not_yet_added' };
  if (wasDisabledAt(endpoint, createdAt)) return { reason: 'disabled' };
  const hasChanged = erasedAt ?? (endpoint.updatedAt && endpoint.updatedAt > createdAt);
  return hasChanged ? { reason: 'unknown' } : whyByCode(codeOf(endpoint), endpoint, createdAt);
}

/** `codeOf` is asked only about the event of a wide org, which names no endpoints. */
export function skipsOf(event: EventSummary, endpoints: EndpointStatus[], codeOf: CodeOf): Skip[] {
  return endpoints.map((endpoint) => ({ endpointId: endpoint._id, ...whySkipped(event, endpoint, codeOf) }));
}
