import type { Collection, Db, Filter, FindOptions } from 'mongodb';
import { REDACTED, redactedOptions } from '../contract/credentials.js';
import {
  webhookOptions,
  type PlainOptions,
  type SecretOptions,
  type WebhookOptions,
} from '../contract/gen/webhook-options.js';
import type { Health } from '../rules/endpoint-health.js';
import type { RetiringSecret } from '../rules/rotation.js';
import type { Keyring, Sealed } from './keyring.js';
import type { Key, Keys, Lapse, LapsingKey } from './keys.js';
import { idBounds, setOrUnset, type PageQuery, type Transaction } from './queries.js';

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
}

/** Schema version 1 sealed a single `previousSecret`, and a migration has no key with which to change that. */
type SealedCredentials = Omit<Credentials, 'retiring'> & {
  retiring?: RetiringSecret[];
  previousSecret?: string;
};

export interface Endpoint extends Stored<PlainOptions> {
  _id: string;
  orgId: string;
  publicKey?: string;
  headerNames: string[];
  /** The other options that hold a credential, as callers read them, so that a read decrypts nothing. */
  redacted?: SecretOptions;
  credentials: Sealed;
  /** When the last of the retiring secrets stops signing. */
  previousSecretExpiresAt?: Date;
  status: 'active' | 'disabled';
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
  health?: Health;
  createdAt: Date;
  /** The latest change that a caller made, if any has. */
  updatedAt?: Date;
}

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
  return { ...endpoint, ...endpoint.redacted, headers };
}

export interface Disabling {
  reason: DisabledReason;
  at?: Date;
}

/** Why and since when nothing may be sent to the endpoint, whether or not the upkeep has stored that. */
export function disablingOf(endpoint: Endpoint, now: Date): Disabling | undefined {
  const { disabledReason, disabledAt, keyExpiresAt, keyLapse } = endpoint;
  if (disabledReason) return { reason: disabledReason, at: disabledAt };
  return (
    keyLapse ??
    (keyExpiresAt && keyExpiresAt <= now ? { reason: 'key_expired', at: keyExpiresAt } : undefined)
  );
}

export function disabledReasonOf(endpoint: Endpoint, now: Date): DisabledReason | undefined {
  return disablingOf(endpoint, now)?.reason;
}

/** The most that an org may have active. */
export const MAX_ACTIVE_ENDPOINTS = 20;

export class Endpoints {
  private readonly rows: Collection<Endpoint>;

  constructor(
    db: Db,
    private readonly keyring: Keyring,
    private readonly keys: Keys,
  ) {
    this.rows = db.collection('endpoints');
  }

  seal(id: string, credentials: Credentials): Sealed {
    return this.keyring.seal(JSON.stringify(credentials), id);
  }

  credentialsOf(endpoint: Endpoint): Credentials {
    const text = this.keyring.open(endpoint.credentials, endpoint._id);
    const { retiring, previousSecret, ...rest } = JSON.parse(text) as SealedCredentials;
    const endsAt = endpoint.previousSecretExpiresAt?.getTime() ?? 0;
    return { ...rest, retiring: retiring ?? (previousSecret ? [{ secret: previousSecret, endsAt }] : []) };
  }

  async insert(endpoint: Endpoint, session: Transaction): Promise<void> {
    await this.rows.insertOne(endpoint, { session });
  }

  async get(orgId: string, id: string, session?: Transaction): Promise<Endpoint | undefined> {
    const [endpoint] = await this.read({ _id: id, orgId }, { session });
    return endpoint;
  }

  withIds(ids: string[], session?: Transaction): Promise<Endpoint[]> {
    return this.read({ _id: { $in: ids } }, { batchSize: ids.length + 1, session });
  }

  async existing(ids: string[]): Promise<Set<string>> {
    return new Set(ids.length === 0 ? [] : await this.rows.distinct('_id', { _id: { $in: ids } }));
  }

  list(orgId: string, page: PageQuery): Promise<Endpoint[]> {
    return this.read({ orgId, _id: idBounds('wh', page) }, { sort: { _id: -1 }, limit: page.limit });
  }

  async activeIn(orgIds: string[], now: Date, session?: Transaction): Promise<Endpoint[]> {
    const options = { batchSize: orgIds.length * MAX_ACTIVE_ENDPOINTS + 1, hint: 'activeByOrg', session };
    const endpoints = await this.read({ orgId: { $in: orgIds }, status: 'active' }, options);
    return endpoints.filter((endpoint) => !disabledReasonOf(endpoint, now));
  }

  /** The active endpoints that the key's next lapse disables. */
  idsBoundTo({ _id: keyId, lapses }: Key, session: Transaction): Promise<string[]> {
    return this.rows
      .find({ keyId, status: 'active', keyLapses: lapses }, { projection: { _id: 1 }, session })
      .map(({ _id }) => _id)
      .toArray();
  }

  boundBeforeLapse(
    { _id: keyId, lapses }: LapsingKey,
    limit: number,
    session: Transaction,
  ): Promise<Endpoint[]> {
    const filter = { keyId, status: 'active', keyLapses: { $not: { $gte: lapses } } } as const;
    return this.rows.find(filter, { limit, batchSize: limit, session }).toArray();
  }

  /** Those whose key expired first come first. */
  activeWithExpiredKey(by: Date, limit: number, session?: Transaction): Promise<Endpoint[]> {
    return this.rows
      .find({ keyExpiresAt: { $lte: by }, status: 'active' }, { sort: { keyExpiresAt: 1 }, limit, session })
      .toArray();
  }

  async updateAll(endpoints: Endpoint[], change: Partial<Endpoint>, session: Transaction): Promise<void> {
    if (endpoints.length === 0) return;
    await this.rows.updateMany({ _id: { $in: endpoints.map(({ _id }) => _id) } }, setOrUnset(change), {
      session,
    });
  }

  /** A field that is undefined is removed. */
  async update(changes: { id: string; change: Partial<Endpoint> }[], session: Transaction): Promise<void> {
    if (changes.length === 0) return;
    const writes = changes.map(({ id, change }) => ({
      updateOne: { filter: { _id: id }, update: setOrUnset(change) },
    }));
    await this.rows.bulkWrite(writes, { session });
  }

  async remove(orgId: string, id: string, session: Transaction): Promise<boolean> {
    return (await this.rows.deleteOne({ _id: id, orgId }, { session })).deletedCount === 1;
  }

  encryptionKeyIds(): Promise<string[]> {
    return this.rows.distinct('credentials.keyId') as Promise<string[]>;
  }

  /** Encrypts some endpoints' credentials anew under the current key. Returns how many it found to do. */
  async reseal(limit: number): Promise<number> {
    const stale = await this.rows
      .find({ 'credentials.keyId': { $ne: this.keyring.currentId } }, { limit })
      .toArray();
    const writes = stale.map((endpoint) => ({
      updateOne: {
        // Loses to a rotation or an edit that came in between.
        filter: { _id: endpoint._id, 'credentials.box': endpoint.credentials.box },
        update: { $set: { credentials: this.seal(endpoint._id, this.credentialsOf(endpoint)) } },
      },
    }));
    if (writes.length > 0) await this.rows.bulkWrite(writes, { ordered: false });
    return stale.length;
  }

  private async read(filter: Filter<Endpoint>, options: FindOptions): Promise<Endpoint[]> {
    const [endpoints, lapsing] = await Promise.all([
      this.rows.find(filter, options).toArray(),
      this.keys.lapsing(),
    ]);
    return endpoints.map((endpoint) => {
      const key = lapsing.find(({ _id }) => _id === endpoint.keyId);
      return key && key.lapses > (endpoint.keyLapses ?? 0) ? { ...endpoint, keyLapse: key.lapse } : endpoint;
    });
  }
}
