// Generated from proto/hookline/v1 by `npm run generate`. Do not edit.

export interface PlainOptions {
  /** A public https URL, on the default port or an allowed one. Required, except with `pull` or `destination`. */
  url?: string;
  /** The types to send; `invoice.*` matches any depth. Empty: all. */
  eventTypes?: string[];
  /** A note for people. */
  description?: string;
  /** Conditions on the data, by path, such as `{"amount": {"gte": 100}}`. All must hold. */
  filter?: string;
  /** Send the envelope with empty data; the receiver fetches the event. */
  thin?: boolean;
  /** Schemes to sign with beside the two default ones. */
  signatures?: ('ed25519' | 'github' | 'svix')[];
  /** Who is mailed when the endpoint has been failing for an hour, and when Hookline disables it. */
  contactEmail?: string;
  /** The most attempts open at once, across all processes. 0: no limit of its own. */
  maxConcurrency?: number;
  /** The most attempts in any second, across all processes. 0: no limit. */
  rateLimit?: number;
  /** Send one at a time in acknowledged order; a retrying delivery holds back those behind it. */
  ordered?: boolean;
  /** Keep the first 4 KiB of what it answers to tests and to attempts that fail, for 7 days. */
  keepResponses?: boolean;
  /** What a request's body is: `envelope`, `raw` for the event's data alone, or `cloudevents`. */
  format?: 'envelope' | 'raw' | 'cloudevents';
  /** Send only the events that share one of these channels. Empty: all. */
  channels?: string[];
  /** Your own id for the endpoint, unique in the org, which works wherever its id does. */
  uid?: string;
  /** Your own notes on the endpoint, which are not sent: 8 KiB in all. */
  metadata?: Record<string, string>;
  /** A further signature, for a receiver that was written for another sender. */
  customSignature?: {
    /** The header that carries it. */
    header: string;
    /** `sha256`, which is the default, `sha512` or `sha1`. */
    algorithm?: string;
    /** `hex`, which is the default, or `base64`. */
    encoding?: string;
    /** What goes before it in the header, such as `sha256=`. */
    prefix?: string;
    /** What is signed: `body`, which is the default, or `timestamp.body`, with the time in seconds since 1970. */
    content?: string;
    /** A further header, for the event's id. */
    idHeader?: string;
    /** A further header, for the event's type. */
    typeHeader?: string;
    /** A further header, for the time of signing. */
    timestampHeader?: string;
  };
  /** Statuses from 300 to 409 that also count as delivered. A redirect is never followed. */
  successCodes?: number[];
  /** JavaScript that defines `transform(event, context)`, which returns the request's `{body, headers}`. */
  transform?: string;
  /** Send nothing, and let a consumer pull the messages. This cannot be changed later. */
  pull?: boolean;
  /** How long it may stay silent before an attempt is abandoned, in place of 10 seconds. An attempt has 30 in all. */
  timeoutSeconds?: number;
  /** Send the events of each ordering key one at a time in acknowledged order; a retrying delivery holds back its own key. */
  orderedByKey?: boolean;
  /** Send several events in a request, as a JSON array. */
  batch?: {
    /** The most events in a request, from 2 to 1,000. */
    maxEvents: number;
    /** How long an event waits for its request to fill, in milliseconds: 1,000 by default, from 0 to 60,000. */
    maxWaitMs?: number;
  };
}

export interface SecretOptions {
  /** Headers to add to every request. They are stored encrypted and never read back. */
  headers?: Record<string, string>;
  /** A user name and password, or an OAuth 2 client. */
  auth?: {
    /** A user name and a password. */
    basic?: {
      /** The user name, which reads back. */
      username: string;
      /** The password. */
      password?: string;
    };
    /** A bearer token, fetched with OAuth 2 client credentials. */
    oauth2?: {
      /** Where tokens are fetched. The rules for an endpoint's URL apply, and it is masked alike. */
      tokenUrl: string;
      /** The client's id. */
      clientId: string;
      /** The client's secret. Required, unless the endpoint has a client certificate. */
      clientSecret?: string;
      /** The scopes to ask for. */
      scopes?: string[];
      /** The audience to ask for. */
      audience?: string;
      /** The resource to ask for, as Microsoft Entra's v1 endpoint and RFC 8707 have it. */
      resource?: string;
    };
  };
  /** A client certificate, and authorities of its own. */
  tls?: {
    /** The certificate to present, followed by any intermediate ones. */
    clientCertificate?: string;
    /** That certificate's private key, with no passphrase. */
    clientKey?: string;
    /** Authorities to trust for this endpoint, beside the usual ones. */
    ca?: string;
  };
  /** A queue, bus, bucket or exchange, in place of `url`. The installation must allow its kind. */
  destination?: {
    /** An SQS queue. */
    sqs?: {
      /** The queue's URL, such as `https://sqs.eu-west-1.amazonaws.com/123456789012/orders`. */
      queueUrl: string;
      /** Who sends. */
      credentials?: {
        /** The access key's id. */
        accessKeyId?: string;
        /** The access key's secret. */
        secretAccessKey?: string;
        /** The role to assume, in place of an access key. */
        roleArn?: string;
      };
    };
    /** An EventBridge bus. */
    eventBridge?: {
      /** The bus's region, such as `eu-west-1`. */
      region: string;
      /** The bus's name or ARN. */
      eventBus: string;
      /** Who sends. */
      credentials?: {
        /** The access key's id. */
        accessKeyId?: string;
        /** The access key's secret. */
        secretAccessKey?: string;
        /** The role to assume, in place of an access key. */
        roleArn?: string;
      };
    };
    /** An S3 bucket. */
    s3?: {
      /** The bucket's name. */
      bucket: string;
      /** The bucket's region. With `endpoint` it is `us-east-1` by default. */
      region?: string;
      /** What goes before `YYYY/MM/DD/ID.json` in an object's key. */
      prefix?: string;
      /** Who writes. */
      credentials?: {
        /** The access key's id. */
        accessKeyId?: string;
        /** The access key's secret. */
        secretAccessKey?: string;
        /** The role to assume, in place of an access key. */
        roleArn?: string;
      };
      /** The origin of a compatible store, to which the rules for an endpoint's URL and its `tls` apply. */
      endpoint?: string;
    };
    /** A RabbitMQ exchange. */
    rabbitmq?: {
      /** The broker, as `amqps://host/vhost`. */
      url: string;
      /** The user who publishes. Only a disabled endpoint may lack one. */
      username?: string;
      /** That user's password. */
      password?: string;
      /** The exchange. Without it, `routing_key` names a queue. */
      exchange?: string;
      /** The routing key of every message. By default it is the event's type. */
      routingKey?: string;
    };
  };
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
  /** It is an optional member of an object, whose zero differs from its absence. */
  keepsZero?: true;
  /** It is a credential, or an object with one inside. */
  hasCredential?: true;
}

export const webhookOptions: OptionField[] = [
  {
    "name": "url",
    "property": "url",
    "path": "url",
    "comment": "A public https URL, on the default port or an allowed one. Required, except with `pull` or `destination`.",
    "type": "string"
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
        "github",
        "svix"
      ]
    }
  },
  {
    "name": "contactEmail",
    "property": "contactEmail",
    "path": "contact_email",
    "comment": "Who is mailed when the endpoint has been failing for an hour, and when Hookline disables it.",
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
  },
  {
    "name": "format",
    "property": "format",
    "path": "format",
    "comment": "What a request's body is: `envelope`, `raw` for the event's data alone, or `cloudevents`.",
    "type": "enum",
    "enum": {
      "prefix": "BODY_FORMAT_",
      "words": [
        "envelope",
        "raw",
        "cloudevents"
      ]
    }
  },
  {
    "name": "channels",
    "property": "channels",
    "path": "channels",
    "comment": "Send only the events that share one of these channels. Empty: all.",
    "type": "string",
    "container": "list"
  },
  {
    "name": "uid",
    "property": "uid",
    "path": "uid",
    "comment": "Your own id for the endpoint, unique in the org, which works wherever its id does.",
    "type": "string"
  },
  {
    "name": "metadata",
    "property": "metadata",
    "path": "metadata",
    "comment": "Your own notes on the endpoint, which are not sent: 8 KiB in all.",
    "type": "string",
    "container": "map"
  },
  {
    "name": "customSignature",
    "property": "customSignature",
    "path": "custom_signature",
    "comment": "A further signature, for a receiver that was written for another sender.",
    "type": "object",
    "fields": [
      {
        "name": "header",
        "property": "header",
        "path": "header",
        "comment": "The header that carries it.",
        "type": "string",
        "required": true
      },
      {
        "name": "algorithm",
        "property": "algorithm",
        "path": "algorithm",
        "comment": "`sha256`, which is the default, `sha512` or `sha1`.",
        "type": "string"
      },
      {
        "name": "encoding",
        "property": "encoding",
        "path": "encoding",
        "comment": "`hex`, which is the default, or `base64`.",
        "type": "string"
      },
      {
        "name": "prefix",
        "property": "prefix",
        "path": "prefix",
        "comment": "What goes before it in the header, such as `sha256=`.",
        "type": "string"
      },
      {
        "name": "content",
        "property": "content",
        "path": "content",
        "comment": "What is signed: `body`, which is the default, or `timestamp.body`, with the time in seconds since 1970.",
        "type": "string"
      },
      {
        "name": "idHeader",
        "property": "idHeader",
        "path": "id_header",
        "comment": "A further header, for the event's id.",
        "type": "string"
      },
      {
        "name": "typeHeader",
        "property": "typeHeader",
        "path": "type_header",
        "comment": "A further header, for the event's type.",
        "type": "string"
      },
      {
        "name": "timestampHeader",
        "property": "timestampHeader",
        "path": "timestamp_header",
        "comment": "A further header, for the time of signing.",
        "type": "string"
      }
    ]
  },
  {
    "name": "auth",
    "property": "auth",
    "path": "auth",
    "comment": "A user name and password, or an OAuth 2 client.",
    "type": "object",
    "fields": [
      {
        "name": "basic",
        "property": "basic",
        "path": "basic",
        "comment": "A user name and a password.",
        "type": "object",
        "fields": [
          {
            "name": "username",
            "property": "username",
            "path": "username",
            "comment": "The user name, which reads back.",
            "type": "string",
            "required": true
          },
          {
            "name": "password",
            "property": "password",
            "path": "password",
            "comment": "The password.",
            "type": "string",
            "hasCredential": true
          }
        ],
        "hasCredential": true
      },
      {
        "name": "oauth2",
        "property": "oauth2",
        "path": "oauth2",
        "comment": "A bearer token, fetched with OAuth 2 client credentials.",
        "type": "object",
        "fields": [
          {
            "name": "tokenUrl",
            "property": "tokenUrl",
            "path": "token_url",
            "comment": "Where tokens are fetched. The rules for an endpoint's URL apply, and it is masked alike.",
            "type": "string",
            "required": true
          },
          {
            "name": "clientId",
            "property": "clientId",
            "path": "client_id",
            "comment": "The client's id.",
            "type": "string",
            "required": true
          },
          {
            "name": "clientSecret",
            "property": "clientSecret",
            "path": "client_secret",
            "comment": "The client's secret. Required, unless the endpoint has a client certificate.",
            "type": "string",
            "hasCredential": true
          },
          {
            "name": "scopes",
            "property": "scopes",
            "path": "scopes",
            "comment": "The scopes to ask for.",
            "type": "string",
            "container": "list"
          },
          {
            "name": "audience",
            "property": "audience",
            "path": "audience",
            "comment": "The audience to ask for.",
            "type": "string"
          },
          {
            "name": "resource",
            "property": "resource",
            "path": "resource",
            "comment": "The resource to ask for, as Microsoft Entra's v1 endpoint and RFC 8707 have it.",
            "type": "string"
          }
        ],
        "hasCredential": true
      }
    ],
    "hasCredential": true
  },
  {
    "name": "tls",
    "property": "tls",
    "path": "tls",
    "comment": "A client certificate, and authorities of its own.",
    "type": "object",
    "fields": [
      {
        "name": "clientCertificate",
        "property": "clientCertificate",
        "path": "client_certificate",
        "comment": "The certificate to present, followed by any intermediate ones.",
        "type": "string"
      },
      {
        "name": "clientKey",
        "property": "clientKey",
        "path": "client_key",
        "comment": "That certificate's private key, with no passphrase.",
        "type": "string",
        "hasCredential": true
      },
      {
        "name": "ca",
        "property": "ca",
        "path": "ca",
        "comment": "Authorities to trust for this endpoint, beside the usual ones.",
        "type": "string"
      }
    ],
    "hasCredential": true
  },
  {
    "name": "successCodes",
    "property": "successCodes",
    "path": "success_codes",
    "comment": "Statuses from 300 to 409 that also count as delivered. A redirect is never followed.",
    "type": "number",
    "container": "list"
  },
  {
    "name": "transform",
    "property": "transform",
    "path": "transform",
    "comment": "JavaScript that defines `transform(event, context)`, which returns the request's `{body, headers}`.",
    "type": "string"
  },
  {
    "name": "pull",
    "property": "pull",
    "path": "pull",
    "comment": "Send nothing, and let a consumer pull the messages. This cannot be changed later.",
    "type": "boolean"
  },
  {
    "name": "timeoutSeconds",
    "property": "timeoutSeconds",
    "path": "timeout_seconds",
    "comment": "How long it may stay silent before an attempt is abandoned, in place of 10 seconds. An attempt has 30 in all.",
    "type": "number"
  },
  {
    "name": "orderedByKey",
    "property": "orderedByKey",
    "path": "ordered_by_key",
    "comment": "Send the events of each ordering key one at a time in acknowledged order; a retrying delivery holds back its own key.",
    "type": "boolean"
  },
  {
    "name": "batch",
    "property": "batch",
    "path": "batch",
    "comment": "Send several events in a request, as a JSON array.",
    "type": "object",
    "fields": [
      {
        "name": "maxEvents",
        "property": "maxEvents",
        "path": "max_events",
        "comment": "The most events in a request, from 2 to 1,000.",
        "type": "number",
        "required": true
      },
      {
        "name": "maxWaitMs",
        "property": "maxWaitMs",
        "path": "max_wait_ms",
        "comment": "How long an event waits for its request to fill, in milliseconds: 1,000 by default, from 0 to 60,000.",
        "type": "number",
        "keepsZero": true
      }
    ]
  },
  {
    "name": "destination",
    "property": "destination",
    "path": "destination",
    "comment": "A queue, bus, bucket or exchange, in place of `url`. The installation must allow its kind.",
    "type": "object",
    "fields": [
      {
        "name": "sqs",
        "property": "sqs",
        "path": "sqs",
        "comment": "An SQS queue.",
        "type": "object",
        "fields": [
          {
            "name": "queueUrl",
            "property": "queueUrl",
            "path": "queue_url",
            "comment": "The queue's URL, such as `https://sqs.eu-west-1.amazonaws.com/123456789012/orders`.",
            "type": "string",
            "required": true
          },
          {
            "name": "credentials",
            "property": "credentials",
            "path": "credentials",
            "comment": "Who sends.",
            "type": "object",
            "fields": [
              {
                "name": "accessKeyId",
                "property": "accessKeyId",
                "path": "access_key_id",
                "comment": "The access key's id.",
                "type": "string"
              },
              {
                "name": "secretAccessKey",
                "property": "secretAccessKey",
                "path": "secret_access_key",
                "comment": "The access key's secret.",
                "type": "string",
                "hasCredential": true
              },
              {
                "name": "roleArn",
                "property": "roleArn",
                "path": "role_arn",
                "comment": "The role to assume, in place of an access key.",
                "type": "string"
              }
            ],
            "hasCredential": true
          }
        ],
        "hasCredential": true
      },
      {
        "name": "eventBridge",
        "property": "eventBridge",
        "path": "event_bridge",
        "comment": "An EventBridge bus.",
        "type": "object",
        "fields": [
          {
            "name": "region",
            "property": "region",
            "path": "region",
            "comment": "The bus's region, such as `eu-west-1`.",
            "type": "string",
            "required": true
          },
          {
            "name": "eventBus",
            "property": "eventBus",
            "path": "event_bus",
            "comment": "The bus's name or ARN.",
            "type": "string",
            "required": true
          },
          {
            "name": "credentials",
            "property": "credentials",
            "path": "credentials",
            "comment": "Who sends.",
            "type": "object",
            "fields": [
              {
                "name": "accessKeyId",
                "property": "accessKeyId",
                "path": "access_key_id",
                "comment": "The access key's id.",
                "type": "string"
              },
              {
                "name": "secretAccessKey",
                "property": "secretAccessKey",
                "path": "secret_access_key",
                "comment": "The access key's secret.",
                "type": "string",
                "hasCredential": true
              },
              {
                "name": "roleArn",
                "property": "roleArn",
                "path": "role_arn",
                "comment": "The role to assume, in place of an access key.",
                "type": "string"
              }
            ],
            "hasCredential": true
          }
        ],
        "hasCredential": true
      },
      {
        "name": "s3",
        "property": "s3",
        "path": "s3",
        "comment": "An S3 bucket.",
        "type": "object",
        "fields": [
          {
            "name": "bucket",
            "property": "bucket",
            "path": "bucket",
            "comment": "The bucket's name.",
            "type": "string",
            "required": true
          },
          {
            "name": "region",
            "property": "region",
            "path": "region",
            "comment": "The bucket's region. With `endpoint` it is `us-east-1` by default.",
            "type": "string"
          },
          {
            "name": "prefix",
            "property": "prefix",
            "path": "prefix",
            "comment": "What goes before `YYYY/MM/DD/ID.json` in an object's key.",
            "type": "string"
          },
          {
            "name": "credentials",
            "property": "credentials",
            "path": "credentials",
            "comment": "Who writes.",
            "type": "object",
            "fields": [
              {
                "name": "accessKeyId",
                "property": "accessKeyId",
                "path": "access_key_id",
                "comment": "The access key's id.",
                "type": "string"
              },
              {
                "name": "secretAccessKey",
                "property": "secretAccessKey",
                "path": "secret_access_key",
                "comment": "The access key's secret.",
                "type": "string",
                "hasCredential": true
              },
              {
                "name": "roleArn",
                "property": "roleArn",
                "path": "role_arn",
                "comment": "The role to assume, in place of an access key.",
                "type": "string"
              }
            ],
            "hasCredential": true
          },
          {
            "name": "endpoint",
            "property": "endpoint",
            "path": "endpoint",
            "comment": "The origin of a compatible store, to which the rules for an endpoint's URL and its `tls` apply.",
            "type": "string"
          }
        ],
        "hasCredential": true
      },
      {
        "name": "rabbitmq",
        "property": "rabbitmq",
        "path": "rabbitmq",
        "comment": "A RabbitMQ exchange.",
        "type": "object",
        "fields": [
          {
            "name": "url",
            "property": "url",
            "path": "url",
            "comment": "The broker, as `amqps://host/vhost`.",
            "type": "string",
            "required": true
          },
          {
            "name": "username",
            "property": "username",
            "path": "username",
            "comment": "The user who publishes. Only a disabled endpoint may lack one.",
            "type": "string"
          },
          {
            "name": "password",
            "property": "password",
            "path": "password",
            "comment": "That user's password.",
            "type": "string",
            "hasCredential": true
          },
          {
            "name": "exchange",
            "property": "exchange",
            "path": "exchange",
            "comment": "The exchange. Without it, `routing_key` names a queue.",
            "type": "string"
          },
          {
            "name": "routingKey",
            "property": "routingKey",
            "path": "routing_key",
            "comment": "The routing key of every message. By default it is the event's type.",
            "type": "string"
          }
        ],
        "hasCredential": true
      }
    ],
    "hasCredential": true
  }
];
