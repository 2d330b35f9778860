import { REDACTED, redactedOptions } from '../../contract/credentials.js';
import { memberOf, type EndpointKind } from '../../contract/endpoint-kinds.js';
import {
  webhookOptions,
  type PlainOptions,
  type SecretOptions,
  type WebhookOptions,
} from '../../contract/gen/webhook-options.js';
import type { OrgSettings } from '../../rules/access/org-settings.js';
import type { Health } from '../../rules/delivery/endpoint-health.js';
import { isInForce, totalPausedMs, type Pause } from '../../rules/delivery/pause.js';
import type { Period } from '../../rules/delivery/periods.js';
import { Refusal } from '../../rules/errors.js';
import type { RetiringSecret } from '../../rules/signing/rotation.js';
import type { Lapse } from '../access/keys.js';
import type { Lane } from '../deliveries/delivery-row.js';
import type { Sealed } from '../keyring.js';

export type DisabledReason =
  'key_revoked' | 'key_expired' | 'key_scope_removed' | 'manual' | 'gone' | 'failing';

/**
 * An option that is empty is not stored, so a new one needs no migration. These are the exceptions: schema version 1
 * stored them even when empty, and so every row has them.
 */
export function alwaysStoredOptions() {
  const empty = {
    url: '',
    eventTypes: [],
    description: '',
    headers: {},
    thin: false,
    signatures: [],
    ordered: false,
  };
  return empty satisfies WebhookOptions;
}

export type Stored<Options> = Options &
  Required<Pick<Options, keyof Options & keyof ReturnType<typeof alwaysStoredOptions>>>;

/** Everything about an endpoint that is encrypted at rest, in one box. */
export interface Credentials extends Stored<SecretOptions> {
  secret: string;
  /** The secrets that rotations have replaced, newest first. */
  retiring: RetiringSecret[];
  ed25519PrivateKey?: string;
  /** Seals its kept responses, and exists only while `keepResponses` is on. */
  responseKey?: string;
}

export interface Endpoint extends Stored<PlainOptions> {
  _id: string;
  orgId: string;
  /** Names its `destination` for the record, and differs whenever messages would go elsewhere. It holds no secret. */
  destinationUrl?: string;
  /** The host of its address, which the store keeps up to date. */
  host?: string;
  publicKey?: string;
  pullTokenHash?: string;
  headerNames: string[];
  /** The other options that hold a credential, as callers read them, so that a read need not open the credentials. */
  redacted?: SecretOptions;
  credentials: Sealed;
  /** Never stored: reading adds it if a URL or the transform cannot be decrypted, and so reads as masked or absent. */
  isUnreadable?: true;
  /** When the last of the retiring secrets stops signing. */
  previousSecretExpiresAt?: Date;
  /** An endpoint is `shelved` while its org is deleted and can be restored. */
  status: 'active' | 'disabled' | 'shelved';
  disabledReason?: DisabledReason;
  /** Absent where schema version 1, which kept no such time, disabled it. */
  disabledAt?: Date;
  keyId: string;
  /** Copied from the key, whose expiry never changes. */
  keyExpiresAt?: Date;
  /** The key's count of lapses when the endpoint was bound to it. */
  keyLapses?: number;
  /** Never stored: reading adds it while the key has lapsed and the endpoint is not yet stored as disabled. */
  keyLapse?: Lapse;
  pause?: Pause;
  /**
   * Copied from the org while the endpoint is active, so that sending need not read the org. Otherwise a read adds it.
   */
  orgPause?: Pause;
  /** Copied from the org, as its pause is. */
  orgSettings?: OrgSettings;
  /** Never stored: reading adds it, except in the operator's org. */
  sendingPause?: Pause;
  /** The endpoint has had a scheduled delivery. Only then must its ordered lane look for scheduled deliveries. */
  hasHadScheduled?: true;
  /** When `orderedByKey` was last switched. Only then can deliveries be parked without it, or have left in spite of it. */
  keyOrderSwitchedAt?: Date;
  /** The earlier periods for which the endpoint was disabled, oldest first, less what recoveries have covered. */
  disabledPeriods?: Period[];
  health?: Health;
  createdAt: Date;
  /** The latest change that a caller made, if any has. */
  updatedAt?: Date;
  /** Counts callers' changes, for the etag. */
  edits?: number;
}

/** The fields that say whether an endpoint is sent to. They are small, whatever its script, filter and certificates. */
export const STATUS_FIELDS = [
  ...(['_id', 'orgId', 'host', 'createdAt', 'updatedAt', 'pull', 'ordered', 'disabledPeriods'] as const),
  ...(['status', 'disabledReason', 'disabledAt', 'keyId', 'keyExpiresAt', 'keyLapses', 'keyLapse'] as const),
  ...(['pause', 'orgPause', 'sendingPause', 'orderedByKey', 'orgSettings'] as const),
];

export type EndpointStatus = Pick<Endpoint, (typeof STATUS_FIELDS)[number]>;

export function kindOf({ pull, redacted }: Pick<Endpoint, 'pull' | 'redacted'>): EndpointKind {
  if (redacted?.destination) return memberOf(redacted.destination).kind;
  return pull ? 'pull' : 'http';
}

/** Where the endpoint's messages go, as a URL. Empty for a pull endpoint. */
export const addressOf = ({ url, destinationUrl }: Pick<Endpoint, 'url' | 'destinationUrl'>) =>
  destinationUrl ?? url;

/** Whether workers send to the endpoint. Otherwise its consumers come for the messages. */
export const isPushed = ({ pull }: Pick<Endpoint, 'pull'>) => !pull;

export const keepsOrder = ({ ordered, orderedByKey }: EndpointStatus) => ordered || orderedByKey === true;

/** What decides which events an endpoint gets. */
export type Subscription = Pick<Endpoint, '_id' | 'eventTypes' | 'channels' | 'filter'>;

/** What a row shows of its credentials. */
export function redactedFieldsOf({
  headers,
  ...others
}: Credentials): Pick<Endpoint, 'headerNames' | 'redacted'> {
  const redacted = redactedOptions(webhookOptions, others);
  const hasAny = Object.values(redacted).some((option) => option !== undefined);
  return { headerNames: Object.keys(headers), redacted: hasAny ? redacted : undefined };
}

export function readableOptionsOf(endpoint: Endpoint): WebhookOptions {
  const headers = Object.fromEntries(endpoint.headerNames.map((name) => [name, REDACTED]));
  return { ...endpoint, ...endpoint.redacted, format: endpoint.format ?? 'envelope', headers };
}

/** Every edit of an endpoint's options, and every rotation of its secret, seals its credentials anew. */
export function wasEditedBetween(earlier: Endpoint, later: Endpoint): boolean {
  return (
    !earlier.credentials.box.equals(later.credentials.box) || earlier.pullTokenHash !== later.pullTokenHash
  );
}

/** Includes the end of the id, so that an endpoint which takes over a deleted endpoint's uid has other etags. */
export const etagOf = ({ _id, edits = 0 }: Endpoint) => `${_id.slice(-8).toLowerCase()}-${edits}`;

export const laneAt = ({ orgId, _id }: EndpointStatus): Lane => ({ orgId, endpointId: _id });

export interface Disabling {
  reason: DisabledReason;
  at?: Date;
}

/** Why and since when nothing may be sent to the endpoint, whether or not the upkeep has stored that. */
export function disablingOf(endpoint: EndpointStatus, now: Date): Disabling | undefined {
  const { disabledReason, disabledAt, keyExpiresAt, keyLapse } = endpoint;
  if (disabledReason) return { reason: disabledReason, at: disabledAt };
  return (
    keyLapse ??
    (keyExpiresAt && keyExpiresAt <= now ? { reason: 'key_expired', at: keyExpiresAt } : undefined)
  );
}

export function disabledReasonOf(endpoint: EndpointStatus, now: Date): DisabledReason | undefined {
  return disablingOf(endpoint, now)?.reason;
}

export function requireActive(endpoint: Endpoint, now: Date): void {
  const reason = disabledReasonOf(endpoint, now);
  if (reason) throw new Refusal('endpoint_disabled', `The endpoint is disabled (${reason}); enable it first`);
}

export type PauseScope = 'webhook' | 'org' | 'sending';

/** The pause that makes the endpoint's deliveries wait. Of several pauses, the longest counts, and then the widest. */
export function pauseOf(endpoint: EndpointStatus, now: Date): (Pause & { scope: PauseScope }) | undefined {
  let longest: ReturnType<typeof pauseOf>;
  for (const [scope, pause] of pausesOf(endpoint))
    if (isInForce(pause, now) && (!longest || pause.until >= longest.until)) longest = { ...pause, scope };
  return longest;
}

/** Time under two pauses at once counts twice, which can only put off disabling the endpoint. */
export function pausedMsOf(endpoint: Endpoint, now: Date): number {
  return pausesOf(endpoint).reduce((sum, [, pause]) => sum + totalPausedMs(pause, now), 0);
}

function pausesOf({ pause, orgPause, sendingPause }: EndpointStatus): [PauseScope, Pause | undefined][] {
  return [
    ['webhook', pause],
    ['org', orgPause],
    ['sending', sendingPause],
  ];
}
