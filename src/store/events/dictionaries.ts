// MongoDB compresses a page of rows together, so the member names that events repeat cost it next to nothing. An
// encrypted event is compressed alone, and gets the same saving from a dictionary of its type's names.
import { LRUCache } from 'lru-cache';
import type { Collection, Db } from 'mongodb';
import { dataBytesOf } from '../../rules/delivery/envelope.js';
import { idFloor, timeOf } from '../../rules/ids.js';
import { commonText, skeletonOf } from '../../rules/json/json-skeleton.js';
import { before, DAY, MINUTE } from '../../rules/time.js';
import { OPERATOR_ORG } from '../access/orgs.js';
import { asDictionary, type Dictionary } from '../encryption/org-key.js';
import type { OrgKeys } from '../encryption/org-keys.js';
import { insertUnlessDuplicate } from '../mongo/insert-unless-duplicate.js';
import { sharedLookUp, type LookUp } from '../mongo/shared-look-up.js';
import { headOf, type EventRow, type StoredEvent } from './event-row.js';

interface Row {
  _id: string;
  /** Under the key of the operator's org, which is never deleted. */
  sealed: Buffer;
}

type Typed = Pick<EventRow, '_id' | 'type'>;

const SAMPLES = 16;
const SAMPLES_WITH_A_NAME = 4;
const SAMPLE_BYTES = 32 * 1024;
const DICTIONARY_BYTES = 8192;
const MEMORY = { maxSize: 16 * 2 ** 20, ttl: 60 * MINUTE };
const ENTRY_BYTES = 512;

/** A stream can resume among events that have expired since. */
const OUTLIVES_EVENTS_MS = 30 * DAY;

const OWNER = [{ orgId: OPERATOR_ORG }];

/** The ids of about twelve days begin alike. So a type's dictionary follows changes to its events. */
const periodOf = (eventId: string) => eventId.slice(0, 'evt_'.length + 4);
const idFor = ({ _id, type }: Typed) => `${periodOf(_id)} ${type}`;
const placeOf = (id: string) => `dictionary ${id}`;

/** One dictionary for each event type and period, which all orgs share. It never changes, and holds no value. */
export class Dictionaries {
  private readonly rows: Collection<Row>;
  private readonly events: Collection<EventRow>;
  private readonly stored: LookUp<Row>;
  private readonly known = new LRUCache<string, Dictionary>({
    ...MEMORY,
    sizeCalculation: ({ text }) => ENTRY_BYTES + text.length,
  });
  private readonly samples = new LRUCache<string, string[]>({
    ...MEMORY,
    sizeCalculation: (skeletons) => skeletons.reduce((sum, { length }) => sum + length, ENTRY_BYTES),
  });

  constructor(
    db: Db,
    private readonly orgKeys: OrgKeys,
  ) {
    this.rows = db.collection('dictionaries');
    this.events = db.collection('events');
    this.stored = sharedLookUp(this.rows, '_id');
  }

  /** Learns from the events, and returns the function that gives each its dictionary, if this process has that yet. */
  async forSealing(events: StoredEvent[]): Promise<(event: Typed) => Dictionary | undefined> {
    const learnt = new Map<string, string>();
    for (const event of events) {
      const id = idFor(event);
      const text = this.known.has(id) || learnt.has(id) ? undefined : this.learn(id, event);
      if (text !== undefined) learnt.set(id, text);
    }
    if (learnt.size > 0) await this.publish(learnt);
    return (event) => this.known.get(idFor(event));
  }

  /** Returns the function that gives each of the events its dictionary, unless that is lost. */
  async forOpening(events: Typed[]): Promise<(event: Typed) => Dictionary | undefined> {
    const ids = [...new Set(events.map(idFor))];
    const found = new Map(await Promise.all(ids.map(async (id) => [id, await this.find(id)] as const)));
    return (event) => found.get(idFor(event));
  }

  /** Removes those of periods long before the oldest event. */
  async removeUnused(): Promise<void> {
    const oldest = await this.events.findOne({}, { sort: { _id: 1 }, projection: { _id: 1 } });
    if (!oldest) return;
    const cutoff = idFloor('evt', before(timeOf(oldest._id), OUTLIVES_EVENTS_MS));
    await this.rows.deleteMany({ _id: { $lt: periodOf(cutoff) } });
  }

  /** Returns the dictionary's text once it has seen enough events. */
  private learn(id: string, event: StoredEvent): string | undefined {
    const json = dataBytesOf(headOf(event), event.body).toString('utf8', 0, SAMPLE_BYTES);
    const skeletons = [...(this.samples.get(id) ?? []), skeletonOf(json)];
    this.samples.set(id, skeletons.length < SAMPLES ? skeletons : undefined);
    if (skeletons.length < SAMPLES) return undefined;
    return commonText(skeletons, SAMPLES_WITH_A_NAME).slice(0, DICTIONARY_BYTES);
  }

  /** The first process to insert a dictionary decides it, and each uses only what it reads back. */
  private async publish(texts: Map<string, string>): Promise<void> {
    const key = (await this.orgKeys.forSealing(OWNER)).get(OPERATOR_ORG);
    if (!key || key instanceof Error) return;
    const rows = [...texts].map(([_id, text]) => ({
      _id,
      sealed: key.seal(Buffer.from(text), placeOf(_id)),
    }));
    await insertUnlessDuplicate(this.rows, rows);
    await Promise.all(rows.map(({ _id }) => this.find(_id)));
  }

  private async find(id: string): Promise<Dictionary | undefined> {
    const known = this.known.get(id);
    if (known) return known;
    const [row, open] = await Promise.all([this.stored(id), this.orgKeys.openerFor(OWNER)]);
    const text = row && open(OPERATOR_ORG, row.sealed, placeOf(id));
    const dictionary = text && asDictionary(text);
    this.known.set(id, dictionary);
    return dictionary;
  }
}
