export type Environment = Record<string, string | undefined>;

const PREFIX = 'HOOKLINE_';

export const SERVER_VARIABLES = [
  'HOOKLINE_DATA_DIR',
  'HOOKLINE_MONGOD',
  'HOOKLINE_ROLES',
  'HOOKLINE_HOST',
  'HOOKLINE_GRPC_PORT',
  'HOOKLINE_HTTP_PORT',
  'HOOKLINE_METRICS_PORT',
  'HOOKLINE_TLS_CERT_FILE',
  'HOOKLINE_TLS_KEY_FILE',
  'HOOKLINE_API_URL',
  'HOOKLINE_PUBLIC_URL',
  'HOOKLINE_EVENT_SOURCE',
  'HOOKLINE_FRAME_ANCESTORS',
  'HOOKLINE_ADMIN_KEY',
  'HOOKLINE_ENCRYPTION_KEY',
  'HOOKLINE_OTHER_ENCRYPTION_KEYS',
  'HOOKLINE_ALLOW_DESTINATIONS',
  'HOOKLINE_ALLOW_PORTS',
  'HOOKLINE_DESTINATION_KINDS',
  'HOOKLINE_AWS_PRINCIPAL',
  'HOOKLINE_ENDPOINT_DEFAULTS',
  'HOOKLINE_RETRY_SCHEDULE',
  'HOOKLINE_RETENTION',
  'HOOKLINE_AUDIT_RETENTION',
  'HOOKLINE_ORG_GRACE',
  'HOOKLINE_SIGNATURE_HEADER',
  'HOOKLINE_PROXY_URL',
  'HOOKLINE_USER_AGENT',
  'HOOKLINE_NAT64_PREFIX',
  'HOOKLINE_SMTP_URL',
  'HOOKLINE_MAIL_FROM',
  'HOOKLINE_LOG_LEVEL',
] as const;

/** The server and the other commands often share an environment. */
export const KNOWN_VARIABLES: string[] = [
  ...SERVER_VARIABLES,
  'HOOKLINE_KEY',
  'HOOKLINE_ADDRESS',
  'HOOKLINE_ORG',
  'HOOKLINE_CA',
  'HOOKLINE_LISTEN_SECRET',
  'HOOKLINE_RELAY_FROM',
];

/** Empty if the variable is unset. Kubernetes gives every pod HOOKLINE_METRICS_PORT=tcp://… for a Service named hookline-metrics. */
export function valueOf(env: Environment, name: string): string {
  const value = env[name]?.trim() ?? '';
  return name.endsWith('_PORT') && /^(tcp|udp|sctp):\/\//.test(value) ? '' : value;
}

/** An edit adds, drops or changes a letter, or swaps two neighbours. */
function isWithin(edits: number, typed: string, meant: string): boolean {
  if (typed === meant) return true;
  if (typed[0] === meant[0]) return isWithin(edits, typed.slice(1), meant.slice(1));
  if (edits === 0) return false;
  const [first, rest] = [meant.charAt(0), typed.slice(1)];
  const swapped = typed.charAt(1) + typed.charAt(0) + typed.slice(2);
  return [first + typed, rest, first + rest, swapped].some((edited) => isWithin(edits - 1, edited, meant));
}

/** Two edits would turn KEY, ORG or CA into words that are no slips, such as URL and TAG. */
const editsAllowed = (name: string) => (name.length > PREFIX.length + 3 ? 2 : 1);

/** Other HOOKLINE_ variables are left alone: they may belong to the user's own programs, or to Kubernetes. */
export function refuseMisspeltVariables(env: Environment): void {
  for (const name of Object.keys(env)) {
    if (!name.startsWith(PREFIX) || KNOWN_VARIABLES.includes(name) || valueOf(env, name) === '') continue;
    const meant = KNOWN_VARIABLES.find((known) => isWithin(editsAllowed(known), name.toUpperCase(), known));
    if (meant) throw new Error(`${name} is not a setting. Did you mean ${meant}? If not, unset it.`);
  }
}
