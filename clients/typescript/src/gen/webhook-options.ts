// Generated from proto/hookline/v1 by `npm run generate`. Do not edit.

export interface PlainOptions {
  /** A public https URL on the default port. */
  url: string;
  /** The types to send; `invoice.*` matches any depth. Empty: all. */
  eventTypes?: string[];
  /** A note for people. */
  description?: string;
  /** Conditions on the data, by path, such as `{"amount": {"gte": 100}}`. All must hold. */
  filter?: string;
  /** Send the envelope with empty data; the receiver fetches the event. */
  thin?: boolean;
  /** Schemes to sign with beside the two default ones. */
  signatures?: ('ed25519' | 'github')[];
  /** Who is mailed when Hookline disables the endpoint. */
  contactEmail?: string;
  /** The most attempts open at once, across all processes. 0: no limit of its own. */
  maxConcurrency?: number;
  /** The most attempts in any second, across all processes. 0: no limit. */
  rateLimit?: number;
  /** Send one at a time in acknowledged order; a retrying delivery holds back those behind it. */
  ordered?: boolean;
  /** Keep the first 4 KiB of what it answers to tests and to attempts that fail, for 7 days. */
  keepResponses?: boolean;
}

export interface SecretOptions {
  /** Headers to add to every request. They are stored encrypted and never read back. */
  headers?: Record<string, string>;
}

export type WebhookOptions = PlainOptions & SecretOptions;

export interface OptionField {
  /** Its name over REST, in the client and in the database. */
  name: string;
  /** Its name in the generated messages. */
  property: string;
  /** Its name in the proto file, in an update mask and in a refusal. */
  path: string;
  comment: string;
  /** The type of one value. `json` is JSON text. */
  type: 'string' | 'boolean' | 'number' | 'json' | 'enum' | 'object';
  container?: 'list' | 'map';
  /** The word `github` stands for the enum's value `<prefix>GITHUB`. */
  enum?: { prefix: string; words: string[] };
  /** The members of an object. */
  fields?: OptionField[];
  required?: true;
  /** It is a credential, or an object with one inside. */
  hasCredential?: true;
}

export const webhookOptions: OptionField[] = [
  {
    "name": "url",
    "property": "url",
    "path": "url",
    "comment": "A public https URL on the default port.",
    "type": "string",
    "required": true
  },
  {
    "name": "eventTypes",
    "property": "eventTypes",
    "path": "event_types",
    "comment": "The types to send; `invoice.*` matches any depth. Empty: all.",
    "type": "string",
    "container": "list"
  },
  {
    "name": "description",
    "property": "description",
    "path": "description",
    "comment": "A note for people.",
    "type": "string"
  },
  {
    "name": "headers",
    "property": "headers",
    "path": "headers",
    "comment": "Headers to add to every request. They are stored encrypted and never read back.",
    "type": "string",
    "container": "map",
    "hasCredential": true
  },
  {
    "name": "filter",
    "property": "filterJson",
    "path": "filter_json",
    "comment": "Conditions on the data, by path, such as `{\"amount\": {\"gte\": 100}}`. All must hold.",
    "type": "json"
  },
  {
    "name": "thin",
    "property": "thin",
    "path": "thin",
    "comment": "Send the envelope with empty data; the receiver fetches the event.",
    "type": "boolean"
  },
  {
    "name": "signatures",
    "property": "signatures",
    "path": "signatures",
    "comment": "Schemes to sign with beside the two default ones.",
    "type": "enum",
    "container": "list",
    "enum": {
      "prefix": "SIGNATURE_SCHEME_",
      "words": [
        "ed25519",
        "github"
      ]
    }
  },
  {
    "name": "contactEmail",
    "property": "contactEmail",
    "path": "contact_email",
    "comment": "Who is mailed when Hookline disables the endpoint.",
    "type": "string"
  },
  {
    "name": "maxConcurrency",
    "property": "maxConcurrency",
    "path": "max_concurrency",
    "comment": "The most attempts open at once, across all processes. 0: no limit of its own.",
    "type": "number"
  },
  {
    "name": "rateLimit",
    "property": "rateLimit",
    "path": "rate_limit",
    "comment": "The most attempts in any second, across all processes. 0: no limit.",
    "type": "number"
  },
  {
    "name": "ordered",
    "property": "ordered",
    "path": "ordered",
    "comment": "Send one at a time in acknowledged order; a retrying delivery holds back those behind it.",
    "type": "boolean"
  },
  {
    "name": "keepResponses",
    "property": "keepResponses",
    "path": "keep_responses",
    "comment": "Keep the first 4 KiB of what it answers to tests and to attempts that fail, for 7 days.",
    "type": "boolean"
  }
];
