import { createSecureContext } from 'node:tls';
import { DESTINATION_KINDS } from '../../contract/endpoint-kinds.js';
import { optionExposingPassword } from '../../egress/mail/smtp-url.js';
import { readEndpointDefaults } from './endpoint-defaults.js';
import * as types from './setting-types.js';
import {
  refuseMisspeltVariables,
  valueOf,
  type Environment,
  type SERVER_VARIABLES,
} from './variable-names.js';

/** A setting must be listed, so that its misspellings are caught. */
type Name = (typeof SERVER_VARIABLES)[number] | 'MONGODB_URI' | `${'OTEL' | 'AWS'}_${string}`;

export type Settings = ReturnType<typeof readSettings>;

/** The value is never repeated, since it may be a secret. */
function reader(env: Environment) {
  function optional<Value>(name: Name, type: types.SettingType<Value>, fallback = ''): Value | undefined {
    const text = valueOf(env, name) || fallback;
    if (text === '') return undefined;
    let value: Value | undefined;
    try {
      value = type.parse(text);
    } catch {
      // The message below says more than the parser's would.
    }
    if (value === undefined) throw new Error(`${name} must be ${type.takes}.`);
    return value;
  }
  const withDefault = <Value>(name: Name, type: types.SettingType<Value>, fallback: string) =>
    optional(name, type, fallback) as Value;
  return { optional, withDefault };
}

function checkedTls(cert: Buffer | undefined, key: Buffer | undefined) {
  if (!cert && !key) return undefined;
  const names = 'HOOKLINE_TLS_CERT_FILE and HOOKLINE_TLS_KEY_FILE';
  if (!cert || !key) throw new Error(`${names} must be set together.`);
  try {
    createSecureContext({ cert, key });
  } catch {
    throw new Error(`${names} must be a certificate and its own private key, unencrypted.`);
  }
  return { cert, key };
}

function checkedSmtpUrl(smtpUrl: string | undefined): string | undefined {
  const option = smtpUrl && optionExposingPassword(smtpUrl);
  if (option) {
    throw new Error(
      `HOOKLINE_SMTP_URL must not set ${option}: its password goes only over verified TLS, except on loopback. ` +
        'To trust a private authority, set NODE_EXTRA_CA_CERTS.',
    );
  }
  return smtpUrl;
}

/** Other programs share the OTEL_ variables, so a switch with a value that we do not know is no error. */
function readTracesUrl(env: Environment): string | undefined {
  const { optional, withDefault } = reader(env);
  const word = { takes: 'a word', parse: (value: string) => value.toLowerCase() };
  if (optional('OTEL_SDK_DISABLED', word) === 'true') return undefined;
  if (!withDefault('OTEL_TRACES_EXPORTER', types.listOf(word), 'otlp').includes('otlp')) return undefined;
  return (
    optional(
      'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT',
      types.url('http://localhost:4318/v1/traces', 'http', 'https'),
    ) ?? optional('OTEL_EXPORTER_OTLP_ENDPOINT', types.baseUrl)?.concat('/v1/traces')
  );
}

function readAwsEndpoints(env: Environment): Record<string, string | undefined> {
  const { optional } = reader(env);
  const forAll = optional('AWS_ENDPOINT_URL', types.origin);
  const originOf = (service: string) => optional(`AWS_ENDPOINT_URL_${service}`, types.origin) ?? forAll;
  return Object.fromEntries(['SQS', 'EVENTBRIDGE', 'S3', 'STS'].map((name) => [name, originOf(name)]));
}

export function readSettings(env: Environment) {
  refuseMisspeltVariables(env);
  const { optional, withDefault } = reader(env);
  const { listOf, matching, oneOf, text, url } = types;
  const signatureHeader = withDefault('HOOKLINE_SIGNATURE_HEADER', types.headerName, 'Hookline-Signature');
  const destinationKinds = [
    ...new Set(optional('HOOKLINE_DESTINATION_KINDS', listOf(oneOf(...DESTINATION_KINDS)))),
  ];
  const settings = {
    mongodbUri: optional(
      'MONGODB_URI',
      matching(/^mongodb(\+srv)?:\/\/./, 'a mongodb:// or mongodb+srv:// URI'),
    ),
    dataDir: withDefault('HOOKLINE_DATA_DIR', text('a folder'), '.hookline'),
    mongod: optional('HOOKLINE_MONGOD', text('the path of a mongod')),
    roles: new Set(
      withDefault('HOOKLINE_ROLES', listOf(oneOf('api', 'worker', 'gateway')), 'api,worker,gateway'),
    ),

    host: withDefault(
      'HOOKLINE_HOST',
      matching(/^[\w.:%-]+$/, 'an address or host name, such as 0.0.0.0'),
      '127.0.0.1',
    ),
    grpcPort: withDefault('HOOKLINE_GRPC_PORT', types.port, '50051'),
    httpPort: withDefault('HOOKLINE_HTTP_PORT', types.port, '8080'),
    metricsPort: optional('HOOKLINE_METRICS_PORT', types.port),
    tls: checkedTls(
      optional('HOOKLINE_TLS_CERT_FILE', types.pemFile),
      optional('HOOKLINE_TLS_KEY_FILE', types.pemFile),
    ),
    apiUrl: optional('HOOKLINE_API_URL', types.origin),
    publicUrl: optional('HOOKLINE_PUBLIC_URL', types.baseUrl),
    frameAncestors: optional('HOOKLINE_FRAME_ANCESTORS', listOf(types.origin)) ?? [],

    adminKey: optional(
      'HOOKLINE_ADMIN_KEY',
      matching(/^[!-~]{32,}$/, 'at least 32 ASCII characters with no spaces'),
    ),
    encryptionKey: optional('HOOKLINE_ENCRYPTION_KEY', types.encryptionKey),
    otherEncryptionKeys: optional('HOOKLINE_OTHER_ENCRYPTION_KEYS', listOf(types.encryptionKey)) ?? [],

    policy: {
      allowedOrigins: new Set(optional('HOOKLINE_ALLOW_DESTINATIONS', listOf(types.allowedOrigin))),
      allowedPorts: optional('HOOKLINE_ALLOW_PORTS', listOf(types.remotePort)) ?? [],
      destinationKinds,
      awsPrincipal: optional(
        'HOOKLINE_AWS_PRINCIPAL',
        matching(
          /^arn:aws[a-z-]*:iam::\d{12}:[\w+=,.@/-]+$/,
          'an ARN such as arn:aws:iam::123456789012:role/hookline',
        ),
      ),
      // Other programs share these variables, so an installation that has no use for them leaves them unread.
      awsEndpoints: destinationKinds.length > 0 ? readAwsEndpoints(env) : {},
      endpointDefaults: readEndpointDefaults(
        optional('HOOKLINE_ENDPOINT_DEFAULTS', text('JSON')),
        signatureHeader,
      ),
      retrySchedule: withDefault('HOOKLINE_RETRY_SCHEDULE', types.retrySchedule, '1m,5m,30m,2h,12h'),
      retentionMs: withDefault('HOOKLINE_RETENTION', types.duration, '90d'),
      auditRetentionMs: withDefault('HOOKLINE_AUDIT_RETENTION', types.duration, '365d'),
      orgGraceMs: optional('HOOKLINE_ORG_GRACE', types.duration),
      signatureHeader,
      eventSource: optional('HOOKLINE_EVENT_SOURCE', types.eventSource) ?? '',
    },
    proxyUrl: optional('HOOKLINE_PROXY_URL', url('http://proxy.example.com:4750', 'http', 'https')),
    userAgent: optional('HOOKLINE_USER_AGENT', types.userAgent),
    nat64Prefix: optional('HOOKLINE_NAT64_PREFIX', types.nat64Prefix),
    smtpUrl: checkedSmtpUrl(
      optional('HOOKLINE_SMTP_URL', url('smtp://user:password@mail.example.com:587', 'smtp', 'smtps')),
    ),
    mailFrom: withDefault(
      'HOOKLINE_MAIL_FROM',
      matching(/^.+@.+$/, 'a mail address'),
      'Hookline <hookline@localhost>',
    ),

    logLevel: withDefault('HOOKLINE_LOG_LEVEL', oneOf('debug', 'info', 'warn', 'error', 'silent'), 'info'),
    otlpTracesUrl: readTracesUrl(env),
  };

  const isLoneGateway = settings.roles.has('gateway') && !settings.roles.has('api');
  if (isLoneGateway && settings.apiUrl === undefined) {
    throw new Error(
      'HOOKLINE_API_URL must name the gRPC server, such as http://api:50051, for a gateway without the api role.',
    );
  }
  if (!isLoneGateway && settings.apiUrl !== undefined) {
    throw new Error('HOOKLINE_API_URL applies only when HOOKLINE_ROLES has gateway without api.');
  }
  return settings;
}
