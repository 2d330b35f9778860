// An event's row holds its data compressed and encrypted. The rest of the envelope is built again from the row.
import { dataBytesOf, wrapInEnvelope } from '../../rules/delivery/envelope.js';
import { Refusal } from '../../rules/errors.js';
import type { OrgKey } from '../encryption/org-key.js';
import type { Opener } from '../encryption/org-keys.js';
import { headOf, type EventRef, type EventRow, type StoredEvent } from './event-row.js';

const placeOf = ({ _id }: EventRef) => `event ${_id}`;

export const digestOf = (key: OrgKey, event: EventRef, fingerprint: string) =>
  key.digest(fingerprint, placeOf(event));

/** The fields that take the place of the event's body and fingerprint. */
export function sealedFieldsOf(event: StoredEvent, key: OrgKey) {
  const { body, fingerprint } = event;
  return {
    // No `body` stays, which a process of schema version 2 would send as it is.
    body: undefined,
    fingerprint: undefined,
    sealed: key.seal(dataBytesOf(headOf(event), body), placeOf(event)),
    bytes: body.length,
    digest: fingerprint === undefined ? undefined : digestOf(key, event, fingerprint),
  } satisfies Partial<EventRow>;
}

const NO_BODY = Buffer.alloc(0);

export function openEvent({ sealed, body = NO_BODY, ...row }: EventRow, open: Opener): StoredEvent {
  if (!sealed) return { ...row, body };
  const data = open(row.orgId, sealed, placeOf(row));
  return data ? { ...row, body: wrapInEnvelope(headOf(row), data) } : { ...row, body, isUnreadable: true };
}

export function requireReadable(event: StoredEvent): StoredEvent {
  if (!event.isUnreadable) return event;
  throw new Refusal('internal', `The data of ${event._id} cannot be decrypted; Hookline's log has the cause`);
}
