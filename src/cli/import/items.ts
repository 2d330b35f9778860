import type { Changes, EventType, OrgSettings } from '../../../clients/typescript/src/index.js';
import type { WebhookOptions } from '../../contract/gen/webhook-options.js';

export interface OrgItem {
  kind: 'org';
  id: string;
  name?: string;
  /** All that it has of its own: one that is left out is the installation's. `null` has an update clear them. */
  settings?: OrgSettings | null;
}

export interface EventTypeItem {
  kind: 'eventType';
  name: string;
  /** The schema and the example are JSON text. `null` has an update clear a setting. */
  settings: Changes<{
    description: string;
    schema: string;
    example: string;
    validation: EventType['validation'];
  }>;
}

/** `null` means none, where leaving an option out means the installation's default. The filter is JSON text. */
export type EndpointOptions = { [Name in keyof WebhookOptions]?: WebhookOptions[Name] | null };

export interface EndpointItem {
  kind: 'endpoint';
  orgId: string;
  /** What makes a repeated import harmless, and so every endpoint gets one. */
  uid: string;
  /** Its id where it was exported, if it had no uid there. */
  exportedId?: string;
  /** The id that its line has beside a uid, by which an update finds an endpoint whose uid is to change. */
  id?: string;
  secret?: string;
  /** Its receiver has never had a signature, and so any secret will do. */
  checksNoSignature?: boolean;
  disabled?: boolean;
  options: Omit<EndpointOptions, 'uid'>;
  /** The options that were given with a secret withheld, and so are not whole in `options`. */
  withheld?: string[];
  /** What its receiver expects and will not get. Such an endpoint is made disabled. */
  obstacles: string[];
}

export type Item = OrgItem | EventTypeItem | EndpointItem;
export type Kind = Item['kind'];

/** What decides the key that an item takes. */
export type Need = Kind | 'orgSettings';

export const needOf = (item: Item): Need =>
  item.kind === 'org' && Object.keys(item.settings ?? {}).length > 0 ? 'orgSettings' : item.kind;

/** An item with what of it has no counterpart in Hookline, or the reason why there is no item. */
export type Reading = { item: Item; remarks?: string[] } | { problem: string; kind?: Kind };

/** `place` tells a person where it came from, as in `line 7`. */
export type Entry = Reading & { place: string };

export interface Source {
  entries: AsyncIterable<Entry> | Iterable<Entry>;
  /** What it is known to need keys for before it is read. */
  needs: Iterable<Need>;
  total?: number;
  /** It was written for another program, so a setting that Hookline refuses is left out and the rest is taken. */
  isForeign?: true;
  /** It is the master copy of its event types. */
  updatesEventTypes?: true;
}

export interface Outcome {
  result: 'created' | 'updated' | 'existing' | 'refused';
  /** What `--update` has changed. */
  changes?: string[];
  /** How the result falls short of what was asked for. */
  problems: string[];
  /** What is left to do, though nothing fell short. */
  remarks?: string[];
}
