// The flags of `webhooks create` and `webhooks update`: one for each option of the contract.
import { Option, type Command } from 'commander';
import type { Changes, WebhookSettings } from '../../../../clients/typescript/src/index.js';
import type { OptionField, WebhookOptions } from '../../../contract/gen/webhook-options.js';
import { script, textOfFile } from '../../input/files.js';
import { integer, json, repeated, words } from '../../input/values.js';
import { usingFlag } from '../../terminal/field-names.js';

/** By the flags' names in camel case. A flag is `false` after its `--no-` form. */
export type FlagValues = Record<string, unknown>;

/** The name of the flag's value, its help, and the help of its `--no-` form if it has one. */
type Wording = [value: string, help: string, clearingHelp?: string];

/** An option that is not here is explained by its comment in the contract. */
const wordings: Partial<Record<keyof WebhookOptions, Wording>> = {
  url: ['<url>', 'where requests go; another origin needs its credentials given again, or cleared'],
  eventTypes: ['<types>', 'types to send, such as invoice.*; repeat it or use commas', 'send every type'],
  description: ['<text>', 'a note for people'],
  headers: [
    '<header>',
    'a header to add, as "Name: value", or @file with one a line; repeat it for more',
    'remove the custom headers',
  ],
  filter: ['<json>', 'conditions on the data, as JSON or @file', 'remove the filter'],
  thin: ['', 'send the envelope with empty data', 'send the data'],
  signatures: ['<schemes>', 'extra schemes: ed25519, github, svix', 'sign with the default schemes alone'],
  contactEmail: [
    '<address>',
    'who is mailed when the endpoint has been failing for an hour, or is disabled',
    'mail nobody',
  ],
  maxConcurrency: ['<n>', 'the most attempts open at once; 0 for no limit'],
  rateLimit: ['<n>', 'the most attempts a second; 0 for no limit'],
  ordered: ['', 'send one at a time, in order', 'send in any order'],
  orderedByKey: [
    '',
    'send the events of each ordering key one at a time, in order',
    'pay no heed to ordering keys',
  ],
  batch: ['<json>', 'all of --batch-… at once, as JSON or @file', 'send each event in a request of its own'],
  keepResponses: ['', 'keep the start of its answers to tests and failed attempts', 'keep no answers'],
  format: ['<format>', 'the body: envelope, raw for the data alone, or cloudevents', 'send the envelope'],
  channels: [
    '<channels>',
    'send only events of these channels; repeat it or use commas',
    'send events of any channel',
  ],
  uid: ['<uid>', 'your own id for it, which works wherever its id does', 'remove the uid'],
  metadata: [
    '<entry>',
    'a note that is not sent, as "name: value"; repeat it for more',
    'remove the metadata',
  ],
  customSignature: [
    '<json>',
    'a further HMAC, as JSON or @file, such as {"header": "X-Signature", "encoding": "base64"}',
    'send no custom signature',
  ],
  auth: ['<json>', 'all of --basic-… or --oauth2-… at once, as JSON or @file', 'send no Authorization'],
  tls: ['<json>', 'all of --tls-… at once, as JSON or @file', 'remove its certificates'],
  successCodes: [
    '<codes>',
    'statuses from 300 to 409 that also count as delivered; repeat it or use commas',
    'count only 2xx as delivered',
  ],
  transform: [
    '<script>',
    'JavaScript that defines transform(event, context), or @file',
    'remove the transform',
  ],
  timeoutSeconds: [
    '<n>',
    'how long it may stay silent, from 1 to 30 seconds',
    'let it stay silent for 10 seconds',
  ],
  destination: ['<json>', 'a queue, bus, bucket or exchange in place of a URL, as JSON or @file'],
  pull: ['', 'take no URL, and let a consumer pull the messages; this cannot be changed later'],
};

function valueName({ type, container, enum: enumeration }: OptionField): string {
  if (container === 'map') return '<"name: value">';
  const byType = {
    string: 'text',
    number: 'n',
    json: 'json',
    object: 'json',
    enum: enumeration?.words.join('|'),
  };
  return type === 'boolean' ? '' : `<${byType[type] ?? ''}${container ? ',…' : ''}>`;
}

export function helpOf({ comment }: OptionField): string {
  return comment.replace(/^[A-Z](?![A-Z])/, (letter) => letter.toLowerCase()).replace(/\.$/, '');
}

function wordingOf(field: OptionField): Wording {
  return (
    wordings[field.name as keyof WebhookOptions] ?? [
      valueName(field),
      helpOf(field),
      `clear --${flagOf(field)}`,
    ]
  );
}

/** A flag that may be repeated is named in the singular. */
export function flagOf({ name, container }: OptionField): string {
  return (container ? name.replace(/s$/, '') : name).replace(
    /[A-Z]/g,
    (letter) => `-${letter.toLowerCase()}`,
  );
}

/** The earlier values are `false` after the flag's `--no-` form. */
type Parser = (text: string, earlier: never) => unknown;

function parserOf({ type, container }: OptionField): Parser | undefined {
  if (container === 'map') return repeated;
  if (container === 'list' && type === 'number')
    return (text, earlier: number[] | false = []) => [...(earlier || []), ...words(text).map(integer)];
  if (container === 'list') return words;
  if (type === 'number') return integer;
  return type === 'json' ? json : undefined;
}

export function withSettingFlags(command: Command, fields: OptionField[]): Command {
  for (const field of fields) {
    const [value, help] = wordingOf(field);
    const option = new Option(`--${flagOf(field)} ${value}`.trim(), help);
    const parser = parserOf(field);
    command.addOption(parser ? option.argParser(parser as (text: string) => unknown) : option);
  }
  return command;
}

export function withClearingFlags(command: Command, fields: OptionField[]): Command {
  for (const field of fields) {
    const [, , help] = wordingOf(field);
    if (help) command.option(`--no-${flagOf(field)}`, help);
  }
  return command;
}

function readEntries(flag: string, lines: string[]): Record<string, string> {
  const entries = new Map<string, string>();
  for (const line of lines) {
    const colon = line.indexOf(':');
    if (colon < 1) throw new Error(`--${flag} takes "Name: value".`);
    const name = line.slice(0, colon).trim();
    if (entries.has(name)) throw new Error(`The ${flag} ${name} is given twice.`);
    entries.set(name, line.slice(colon + 1).trim());
  }
  return Object.fromEntries(entries);
}

/** No header's name starts with @. */
function withLinesOfFiles(flag: string, values: string[]): string[] {
  const linesOf = (path: string) => usingFlag(`--${flag}`, () => textOfFile(path)).split('\n');
  return values.flatMap((value) =>
    value.startsWith('@') ? linesOf(value.slice(1)).filter((line) => line.trim()) : value,
  );
}

// Maps and objects may hold credentials. So they are read here and not by a parser, whose errors repeat the text.
function toSetting(field: OptionField, value: unknown): unknown {
  if (value === undefined || field.type === 'boolean') return value;
  if (value === false) return null;
  const flag = flagOf(field);
  if (field.name === 'transform') return usingFlag(`--${flag}`, () => script(value as string));
  if (field.name === 'headers') return readEntries(flag, withLinesOfFiles(flag, value as string[]));
  if (field.container === 'map') return readEntries(flag, value as string[]);
  return field.fields
    ? usingFlag(`--${flag}`, () => JSON.parse(json(value as string).text) as unknown)
    : value;
}

export function toSettings(fields: OptionField[], values: FlagValues): Changes<WebhookSettings> {
  const valueOf = (field: OptionField) => values[new Option(`--${flagOf(field)}`).attributeName()];
  return Object.fromEntries(fields.map((field) => [field.name, toSetting(field, valueOf(field))]));
}
