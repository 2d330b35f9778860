import { decodeTime, encodeTime, monotonicFactory, TIME_MAX } from 'ulid';

export type IdPrefix =
  'org' | 'del' | 'key' | 'wh' | 'evt' | 'evt_test' | 'dlv' | 'typ' | 'ntc' | 'prc' | 'op' | 'aud';

const ENDPOINT_SUFFIX_LENGTH = 12;

export type NewId = (prefix: IdPrefix, time: Date) => string;

/** Makes ids that sort by time, and in the order of their making within a millisecond. */
export function createIdMaker(): NewId {
  const ulid = monotonicFactory();
  return (prefix, time) => `${prefix}_${ulid(time.getTime())}`;
}

const withoutPrefix = (id: string) => id.slice(id.indexOf('_') + 1);

export function timeOf(id: string): Date {
  return new Date(decodeTime(withoutPrefix(id)));
}

/** Sorts after every id from before the time, and before every other. */
export function idFloor(prefix: IdPrefix, time: Date): string {
  return `${prefix}_${encodeTime(Math.min(Math.max(time.getTime(), 0), TIME_MAX))}`;
}

/** Sorts after the deliveries of every earlier event, and before those of this one. */
export function deliveryIdFloor(eventId: string): string {
  return `dlv_${withoutPrefix(eventId)}`;
}

/**
 * A delivery's id follows from its event and endpoint. So deliveries sort as their events do,
 * and the primary key alone rules out a second delivery of one event to one endpoint.
 */
export function deliveryId(eventId: string, endpointId: string): string {
  return deliveryIdFloor(eventId) + endpointId.slice(-ENDPOINT_SUFFIX_LENGTH);
}

export function eventIdOf(deliveryId: string): string {
  return `evt_${withoutPrefix(deliveryId).slice(0, -ENDPOINT_SUFFIX_LENGTH)}`;
}
