// The front of a lane that is ordered by key: the head of each key that is free, and the deliveries that have no key.
import type { Uses } from '../../context.js';
import { unparked } from '../../rules/delivery/parking.js';
import { after, before, MINUTE } from '../../rules/time.js';
import {
  isResting,
  orderKeysOf,
  type DeliverySummary,
  type Lane,
} from '../../store/deliveries/delivery-row.js';
import { MAX_MERGED_KEYS, type EndedHolder } from '../../store/deliveries/key-order.js';
import { laneAt, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import { groupBy } from '../../support/group-by.js';
import type { Front } from './fronts.js';

type Context = Uses<'store'>;

/** Read beyond what is wanted, since some rows will be behind others of their keys. */
const SPARE_ROWS = 16;
/** A front that is clogged is read this much further, to park more at once. */
const PARKED_PER_READ = 250;

/** Parking costs each delivery two more writes, so those behind an open attempt stay until they clog the front. */
const CLOGGED_SHARE = 0.75;
const CLOGGED_ROWS = 12;

/** Longer than a request or a hand-out stays open. */
const UNORDERED_ATTEMPTS_LAST_MS = 2 * MINUTE;

/** Unparks the deliveries that are next behind holders which have ended. Returns them. */
export async function passOn(
  { store }: Context,
  lane: Lane,
  holders: EndedHolder[],
): Promise<DeliverySummary[]> {
  if (holders.length === 0) return [];
  const heads = await store.keyOrder.heads(lane, [...new Set(holders.map(({ holdsBack }) => holdsBack))]);
  if (heads) await store.keyOrder.passOn(holders, heads);
  return heads ?? [];
}

/** A replay, a retry or a delivery that a recovery made can stand ahead of one that has left. No other can. */
function mayStandAhead({ series, attemptCount, createdAt, place = createdAt }: DeliverySummary): boolean {
  return series > 1 || attemptCount > 0 || createdAt > place;
}

/** The keys of the heads that wait for an attempt at a later delivery. Before the endpoint went by keys any could leave, even with no row. */
async function busyKeys(
  { store }: Context,
  endpoint: Endpoint,
  heads: DeliverySummary[],
  now: Date,
): Promise<Set<string>> {
  const { keyOrderSwitchedAt: switchedAt } = endpoint;
  const isNew = switchedAt !== undefined && switchedAt > before(now, UNORDERED_ATTEMPTS_LAST_MS);
  const keys = orderKeysOf(heads.filter((head) => !head.open && (isNew || mayStandAhead(head))));
  const implied = isNew && keys.length > 0 ? await store.deliveries.impliedAt(laneAt(endpoint)) : [];
  return new Set(orderKeysOf([...implied, ...(await store.keyOrder.open(laneAt(endpoint), keys))]));
}

/** For a batch: each head with those that follow it without a gap, and are due. */
async function withFollowers(
  { store }: Context,
  lane: Lane,
  heads: DeliverySummary[],
  { keys, limit, now }: { keys: string[]; limit: number; now: Date },
): Promise<DeliverySummary[]> {
  const rows = await store.keyOrder.firstOf(lane, keys.slice(0, MAX_MERGED_KEYS), limit);
  const chains = groupBy(rows.map(unparked), ({ orderKey }) => orderKey);
  return heads.flatMap((head) => {
    const chain = chains.get(head.orderKey);
    if (chain?.[0]._id !== head._id) return [head];
    const end = chain.findIndex((row) => !row.nextAttemptAt || isResting(row, now));
    return [head, ...chain.slice(1, end < 0 ? undefined : end)];
  });
}

/** Also parks what is in the way, and unparks what is next. So no later read goes through a stuck key's deliveries. */
export async function readByKey(
  context: Context,
  endpoint: Endpoint,
  { wanted, lookAheadMs, now }: { wanted: number; lookAheadMs: number; now: Date },
  spareRows = SPARE_ROWS,
): Promise<Front> {
  const { pending, keyOrder } = context.store;
  const [lane, limit] = [laneAt(endpoint), wanted + spareRows];
  const [waiting, holders] = await Promise.all([
    pending.front(lane, after(now, lookAheadMs), limit),
    keyOrder.endedHolders(lane, limit),
  ]);
  const rows = [...(await passOn(context, lane, holders)), ...waiting];
  const found = await keyOrder.heads(lane, orderKeysOf(rows));
  const busy = await busyKeys(context, endpoint, found ?? [], now);
  const heads = new Map(found?.map((head) => [head.orderKey, unparked(head)]));

  const next = new Set(rows.map((row) => (row.orderKey ? heads.get(row.orderKey) : row)));
  const free = [...next].filter(
    (row): row is DeliverySummary => !!row?.nextAttemptAt && !busy.has(row.orderKey ?? ''),
  );
  // A resting delivery tells the caller that nothing due is left, which is so only if the read has come as far as it.
  const reached = new Set(waiting.map(({ _id }) => _id));
  const resting = free.filter((row) => isResting(row, now) && reached.has(row._id));
  let due = free.filter((row) => !isResting(row, now));
  let behind = waiting.filter(({ _id, orderKey }) => (heads.get(orderKey)?._id ?? _id) !== _id);
  if (endpoint.batch) {
    const followed = new Set(orderKeysOf(behind));
    const withMore = due.filter(({ orderKey = '', holdsBack }) => holdsBack ?? followed.has(orderKey));
    due = await withFollowers(context, lane, due, { keys: orderKeysOf(withMore), limit, now });
    const taken = new Set(due.map(({ _id }) => _id));
    behind = behind.filter(({ _id }) => !taken.has(_id));
  }

  const headOf = ({ orderKey }: DeliverySummary) => heads.get(orderKey) as DeliverySummary;
  const isClogged = behind.length > Math.max(CLOGGED_ROWS, CLOGGED_SHARE * waiting.length);
  if (isClogged && waiting.length === limit && spareRows < PARKED_PER_READ)
    return readByKey(context, endpoint, { wanted, lookAheadMs, now }, PARKED_PER_READ);
  const parksAll = isClogged || spareRows === PARKED_PER_READ;
  const parked = behind.filter((row) => parksAll || isResting(row, now) || isResting(headOf(row), now));
  if (parked.length > 0) await keyOrder.park(parked, [...new Set(parked.map(headOf))]);

  const hasMore = waiting.length === limit || holders.length === limit;
  return {
    deliveries: [...due, ...resting.sort((a, b) => Number(a.nextAttemptAt) - Number(b.nextAttemptAt))],
    hasMore,
    waitsForOrder: behind.length > 0 || holders.length > 0,
    ...(hasMore && due.length + resting.length + parked.length === 0 && { isBlocked: true }),
  };
}
