// MongoDB compresses a page of rows together, so the member names that events repeat cost it next to nothing. An
// encrypted event is compressed alone, and gets the same saving from a dictionary of its type's names.
import { LRUCache } from 'lru-cache';
import type { Collection, Db } from 'mongodb';
import { idFloor, timeOf } from '../../rules/ids.js';
import { fits, skeletonOf, usualShape, type Shape } from '../../rules/json/json-skeleton.js';
import { before, DAY } from '../../rules/time.js';
import {
  lockedDictionary,
  newDictionary,
  sealDictionary,
  type Dictionary,
  type LockedDictionary,
} from '../encryption/dictionary.js';
import { dictionaryIdOf } from '../encryption/org-key.js';
import { sharedLookUp, type LookUp } from '../mongo/shared-look-up.js';
import type { EventRow } from './event-row.js';

interface Row {
  _id: string;
  sealed: Buffer;
}

interface EventData {
  event: Pick<EventRow, '_id' | 'type'>;
  data: Buffer;
}

interface Learnt extends Shape {
  dictionary: Dictionary;
  /** No event may be stored with the dictionary before this resolves. */
  stored: Promise<unknown>;
}

/** What this process knows of one type's events in one period. */
interface Learning {
  /** The longest first. */
  shapes: Learnt[];
  /** The skeletons of events that fit none of the shapes. */
  samples: string[];
}

const SAMPLES = 16;
const SHAPES_PER_TYPE = 4;
const SAMPLE_BYTES = 32 * 1024;
const DICTIONARY_BYTES = 8192;
const MEMORY = { maxSize: 16 * 2 ** 20, ttl: DAY };
const ENTRY_BYTES = 512;

/** A stream can resume among events that have expired since. */
const OUTLIVES_EVENTS_MS = 30 * DAY;

/** The ids of about twelve days begin alike. */
const periodOf = (eventId: string) => eventId.slice(0, 'evt_'.length + 4);
const rowIdOf = (eventId: string, dictionaryId: Buffer) =>
  `${periodOf(eventId)} ${dictionaryId.toString('hex')}`;

function rowIdFor({ _id, sealed }: EventRow): string | undefined {
  const dictionaryId = sealed && dictionaryIdOf(sealed);
  return dictionaryId && rowIdOf(_id, dictionaryId);
}

const sizeOf = ({ shapes, samples }: Learning) =>
  [...samples, ...shapes.flatMap(({ names, text }) => [text, ...names])].reduce(
    (sum, { length }) => sum + length,
    ENTRY_BYTES,
  );

/**
 * Each process learns its own dictionaries. An event gets a dictionary only if it has all of that dictionary's names
 * itself, so no event keeps another's name readable.
 */
export class Dictionaries {
  private readonly rows: Collection<Row>;
  private readonly events: Collection<EventRow>;
  private readonly stored: LookUp<Row>;
  private readonly learning = new LRUCache<string, Learning>({
    ...MEMORY,
    sizeCalculation: sizeOf,
    noUpdateTTL: true,
  });
  private readonly locked = new LRUCache<string, LockedDictionary>(MEMORY);

  constructor(db: Db) {
    this.rows = db.collection('dictionaries');
    this.events = db.collection('events');
    this.stored = sharedLookUp(this.rows, '_id');
  }

  /** Learns from the events, and returns a dictionary for each that fits one. */
  async forSealing(events: EventData[]): Promise<(Dictionary | undefined)[]> {
    const shapes = events.map((event) => this.chooseFor(event));
    await Promise.all([...new Set(shapes)].flatMap((shape) => shape?.stored ?? []));
    return shapes.map((shape) => shape?.dictionary);
  }

  /** Returns the function that gives each of the rows its dictionary, unless it has none or that is lost. */
  async forOpening(rows: EventRow[]): Promise<(row: EventRow) => LockedDictionary | undefined> {
    const ids = [...new Set(rows.flatMap((row) => rowIdFor(row) ?? []))];
    const found = new Map(await Promise.all(ids.map(async (id) => [id, await this.find(id)] as const)));
    return (row) => found.get(rowIdFor(row) ?? '');
  }

  /** Removes those of periods long before the oldest event. */
  async removeUnused(): Promise<void> {
    const oldest = await this.events.findOne({}, { sort: { _id: 1 }, projection: { _id: 1 } });
    if (!oldest) return;
    const cutoff = idFloor('evt', before(timeOf(oldest._id), OUTLIVES_EVENTS_MS));
    await this.rows.deleteMany({ _id: { $lt: periodOf(cutoff) } });
  }

  private chooseFor({ event, data }: EventData): Learnt | undefined {
    const subject = `${periodOf(event._id)} ${event.type}`;
    const { shapes = [], samples: earlier = [] } = this.learning.get(subject) ?? {};
    const json = data.toString('latin1', 0, SAMPLE_BYTES);
    const fitting = shapes.find((shape) => fits(shape, json));
    if (fitting ?? shapes.length === SHAPES_PER_TYPE) return fitting;

    const samples = [...earlier, skeletonOf(json)];
    if (samples.length < SAMPLES) {
      this.learning.set(subject, { shapes, samples });
      return undefined;
    }
    const learnt = this.publish(event._id, usualShape(samples));
    learnt.stored.catch(() => this.learning.delete(subject));
    const longestFirst = [...shapes, learnt].sort((a, b) => b.text.length - a.text.length);
    this.learning.set(subject, { shapes: longestFirst, samples: [] });
    return fits(learnt, json) ? learnt : undefined;
  }

  private publish(eventId: string, shape: Shape): Learnt {
    const dictionary = newDictionary(Buffer.from(shape.text.slice(0, DICTIONARY_BYTES), 'latin1'));
    const row = { _id: rowIdOf(eventId, dictionary.id), sealed: sealDictionary(dictionary) };
    return { ...shape, dictionary, stored: this.rows.insertOne(row) };
  }

  private async find(id: string): Promise<LockedDictionary | undefined> {
    const known = this.locked.get(id);
    if (known) return known;
    const row = await this.stored(id);
    if (!row) return undefined;
    const locked = lockedDictionary(row.sealed);
    this.locked.set(id, locked, { size: ENTRY_BYTES + 2 * row.sealed.length });
    return locked;
  }
}
