// The options that `webhooks create` and `webhooks update` share.
import type { Command } from 'commander';
import type { RawJson, SignatureScheme, WebhookSettings } from '../../../clients/typescript/src/index.js';
import { integer, json, words } from '../input/values.js';

/** An option is `false` after its `--no-` form. */
export interface SettingOptions extends Pick<
  WebhookSettings,
  'url' | 'description' | 'thin' | 'ordered' | 'maxConcurrency' | 'rateLimit'
> {
  eventType?: string[] | false;
  header?: string[] | false;
  filter?: RawJson | false;
  signature?: SignatureScheme[] | false;
  contactEmail?: string | false;
}

const append = (text: string, earlier: string[] | false = []) => [...(earlier || []), text];

export function withSettingOptions(command: Command): Command {
  return command
    .option('--event-type <types>', 'types to send, such as invoice.*; repeat it or use commas', words)
    .option('--description <text>', 'a note for people')
    .option('--header <header>', 'a header to add, as "Name: value"; repeat it for more', append)
    .option('--filter <json>', 'conditions on the data, as JSON or @file', json)
    .option('--thin', 'send the envelope with empty data')
    .option('--signature <schemes>', 'extra schemes: ed25519, github', words)
    .option('--contact-email <address>', 'who is mailed when Hookline disables the endpoint')
    .option('--max-concurrency <n>', 'the most attempts open at once; 0 for no limit', integer)
    .option('--rate-limit <n>', 'the most attempts a second; 0 for no limit', integer)
    .option('--ordered', 'send one at a time, in order');
}

export function withClearingOptions(command: Command): Command {
  return command
    .option('--no-event-type', 'send every type')
    .option('--no-header', 'remove the custom headers')
    .option('--no-filter', 'remove the filter')
    .option('--no-thin', 'send the data')
    .option('--no-signature', 'sign with the default schemes alone')
    .option('--no-contact-email', 'mail nobody')
    .option('--no-ordered', 'send in any order');
}

// Not an option parser, whose errors would repeat the header's value.
function readHeaders(lines: string[]): Record<string, string> {
  const headers = new Map<string, string>();
  for (const line of lines) {
    const colon = line.indexOf(':');
    if (colon < 1) throw new Error('--header takes "Name: value".');
    const name = line.slice(0, colon).trim();
    if (headers.has(name)) throw new Error(`The header ${name} is given twice.`);
    headers.set(name, line.slice(colon + 1).trim());
  }
  return Object.fromEntries(headers);
}

export function toSettings({
  eventType,
  header,
  filter,
  signature,
  contactEmail,
  ...same
}: SettingOptions): WebhookSettings {
  return {
    ...same,
    eventTypes: eventType === false ? [] : eventType,
    headers: header === undefined ? undefined : readHeaders(header || []),
    filter: filter === false ? null : filter,
    signatures: signature === false ? [] : signature,
    contactEmail: contactEmail === false ? '' : contactEmail,
  };
}
