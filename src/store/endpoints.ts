import type { Collection, Db } from 'mongodb';
import type { Health } from '../rules/endpoint-health.js';
import type { Keyring, Sealed } from './keyring.js';
import { idBounds, setOrUnset, type PageQuery, type Transaction } from './queries.js';

export type DisabledReason =
  'key_revoked' | 'key_expired' | 'key_scope_removed' | 'manual' | 'gone' | 'failing';

export type SignatureScheme = 'ed25519' | 'github';

/** Everything about an endpoint that is encrypted at rest. */
export interface Credentials {
  secret: string;
  previousSecret?: string;
  ed25519PrivateKey?: string;
  headers: Record<string, string>;
}

export interface Endpoint {
  _id: string;
  orgId: string;
  url: string;
  eventTypes: string[];
  description: string;
  /** JSON text. */
  filter?: string;
  thin: boolean;
  signatures: SignatureScheme[];
  publicKey?: string;
  headerNames: string[];
  contactEmail?: string;
  maxConcurrency?: number;
  rateLimit?: number;
  ordered: boolean;
  credentials: Sealed;
  previousSecretExpiresAt?: Date;
  status: 'active' | 'disabled';
  disabledReason?: DisabledReason;
  /** Absent where schema version 1, which kept no such time, disabled it. */
  disabledAt?: Date;
  keyId: string;
  /** Copied from the key, whose expiry never changes, so that sending reads no keys. */
  keyExpiresAt?: Date;
  health?: Health;
  createdAt: Date;
}

/** Why nothing may be sent to the endpoint now, whether or not a sweep has noticed. */
export function disabledReasonOf(endpoint: Endpoint, now: Date): DisabledReason | undefined {
  const keyExpired = endpoint.keyExpiresAt !== undefined && endpoint.keyExpiresAt <= now;
  return endpoint.disabledReason ?? (keyExpired ? 'key_expired' : undefined);
}

/** The most that an org may have active. */
export const MAX_ACTIVE_ENDPOINTS = 20;

export class Endpoints {
  private readonly rows: Collection<Endpoint>;

  constructor(
    db: Db,
    private readonly keyring: Keyring,
  ) {
    this.rows = db.collection('endpoints');
  }

  seal(id: string, credentials: Credentials): Sealed {
    return this.keyring.seal(JSON.stringify(credentials), id);
  }

  credentialsOf(endpoint: Endpoint): Credentials {
    return JSON.parse(this.keyring.open(endpoint.credentials, endpoint._id)) as Credentials;
  }

  async insert(endpoint: Endpoint, session: Transaction): Promise<void> {
    await this.rows.insertOne(endpoint, { session });
  }

  get(orgId: string, id: string, session?: Transaction): Promise<Endpoint | null> {
    return this.rows.findOne({ _id: id, orgId }, { session });
  }

  withIds(ids: string[], session?: Transaction): Promise<Endpoint[]> {
    return this.rows.find({ _id: { $in: ids } }, { batchSize: ids.length + 1, session }).toArray();
  }

  list(orgId: string, page: PageQuery): Promise<Endpoint[]> {
    return this.rows
      .find({ orgId, _id: idBounds('wh', page) }, { sort: { _id: -1 }, limit: page.limit })
      .toArray();
  }

  async activeIn(orgIds: string[], now: Date, session?: Transaction): Promise<Endpoint[]> {
    const options = { batchSize: orgIds.length * MAX_ACTIVE_ENDPOINTS + 1, hint: 'active', session };
    const endpoints = await this.rows.find({ orgId: { $in: orgIds }, status: 'active' }, options).toArray();
    return endpoints.filter((endpoint) => !disabledReasonOf(endpoint, now));
  }

  activeWithKey(keyId: string, limit: number, session: Transaction): Promise<Endpoint[]> {
    return this.rows.find({ keyId, status: 'active' }, { limit, session }).toArray();
  }

  activeWithExpiredKey(now: Date, limit: number, session?: Transaction): Promise<Endpoint[]> {
    return this.rows.find({ keyExpiresAt: { $lte: now }, status: 'active' }, { limit, session }).toArray();
  }

  /** A field that is undefined is removed. */
  async update(changes: { id: string; change: Partial<Endpoint> }[], session: Transaction): Promise<void> {
    if (changes.length === 0) return;
    const writes = changes.map(({ id, change }) => ({
      updateOne: { filter: { _id: id }, update: setOrUnset(change) },
    }));
    await this.rows.bulkWrite(writes, { session });
  }

  async remove(orgId: string, id: string): Promise<boolean> {
    return (await this.rows.deleteOne({ _id: id, orgId })).deletedCount === 1;
  }

  async removeOfOrg(orgId: string, session: Transaction): Promise<void> {
    await this.rows.deleteMany({ orgId }, { session });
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
}
