import { LRUCache } from 'lru-cache';
import { dataBytesOf, wrapInEnvelope } from '../../rules/delivery/envelope.js';
import { SECOND } from '../../rules/time.js';
import type { OrgKeys } from '../encryption/org-keys.js';
import type { Dictionaries } from './dictionaries.js';
import { headOf, type EventRef, type EventRow, type EventSummary, type StoredEvent } from './event-row.js';

const NO_BODY = Buffer.alloc(0);

const placeOf = ({ _id }: EventRef) => `event ${_id}`;

/** Turns events into rows and back. A row holds only the data encrypted, and the envelope is built again around that. */
export class EventCipher {
  /** An event's endpoints may take their turns one after another. They share one decryption. */
  private readonly envelopes = new LRUCache<string, Buffer>({
    maxSize: 16 * 2 ** 20,
    sizeCalculation: ({ length }) => length + 256,
    ttl: 10 * SECOND,
  });

  constructor(
    private readonly orgKeys: OrgKeys,
    private readonly dictionaries: Dictionaries,
  ) {}

  /** For each event, the fields that take the place of its body and fingerprint. */
  async sealedFields(events: StoredEvent[]): Promise<Partial<EventRow>[]> {
    const plain = events.map((event) => ({ event, data: dataBytesOf(headOf(event), event.body) }));
    const [keyOf, dictionaries] = await Promise.all([
      this.orgKeys.sealersFor(events),
      this.dictionaries.forSealing(plain),
    ]);
    return plain.map(({ event, data }, index) => {
      const { orgId, body, fingerprint } = event;
      const [key, place] = [keyOf(orgId), placeOf(event)];
      return {
        // No `body` stays, which a process of schema version 2 would send as it is.
        body: undefined,
        fingerprint: undefined,
        sealed: key.seal(data, place, dictionaries[index]),
        bytes: body.length,
        digest: fingerprint === undefined ? undefined : key.digest(fingerprint, place),
      };
    });
  }

  /** Returns the function that opens any of the rows. A small row can hold a megabyte, so open only what is needed. */
  async openerFor(rows: EventRow[]): Promise<(row: EventRow) => StoredEvent> {
    const encrypted = rows.filter(({ sealed }) => sealed);
    const [open, dictionaryOf] = await Promise.all([
      this.orgKeys.openerFor(encrypted),
      this.dictionaries.forOpening(encrypted),
    ]);
    return (row) => {
      const { sealed, body = NO_BODY, ...event } = row;
      if (!sealed) return { ...event, body };
      const known = this.envelopes.get(event._id);
      if (known) return { ...event, body: known };
      const data = open(event.orgId, sealed, placeOf(event), dictionaryOf(row));
      if (!data) return { ...event, body, isUnreadable: true };
      const envelope = wrapInEnvelope(headOf(event), data);
      if (event.deliveryCount > 1) this.envelopes.set(event._id, envelope);
      return { ...event, body: envelope };
    };
  }

  async open(rows: EventRow[]): Promise<StoredEvent[]> {
    return rows.map(await this.openerFor(rows));
  }

  /** Whether the event was stored with this fingerprint. */
  async hasFingerprint(event: EventSummary, fingerprint: string): Promise<boolean> {
    if (!event.digest) return event.fingerprint === fingerprint;
    const keyOf = await this.orgKeys.sealersFor([event]);
    return keyOf(event.orgId).digest(fingerprint, placeOf(event)).equals(event.digest);
  }
}
