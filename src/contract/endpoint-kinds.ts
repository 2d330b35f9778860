import type { EndpointKind as KindValue } from './gen/hookline/v1/destination.js';
import { webhookOptions, type OptionField, type WebhookOptions } from './gen/webhook-options.js';

type WordOf<Value> = Value extends `ENDPOINT_KIND_${infer Word}` ? Lowercase<Word> : never;

/** How an endpoint gets its messages, which never changes. Each kind has a folder in `destinations`. */
export type EndpointKind = Exclude<WordOf<KindValue>, 'unspecified'>;

/** The kinds that are made with the option `destination`: queues, buses, buckets and exchanges. */
export type DestinationKind = Exclude<EndpointKind, 'http' | 'pull'>;

export type DestinationOption = NonNullable<WebhookOptions['destination']>;

// Each member of the option has the name of its kind in the proto file.
const members = webhookOptions.find(({ name }) => name === 'destination')?.fields as OptionField[];

export const DESTINATION_KINDS = members.map(({ path }) => path as DestinationKind);

/** The one member that the option holds: its name, and its kind. */
export function memberOf(destination: DestinationOption) {
  const { name, path } = members.find(
    (member) => destination[member.name as keyof DestinationOption],
  ) as OptionField;
  return { name: name as keyof DestinationOption, kind: path as DestinationKind };
}
