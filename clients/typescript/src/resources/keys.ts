import type { CallOptions, ChangeOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/access.js';
import { toKey, type Key, type Scope } from '../models.js';
import type { Rpc } from '../rpc.js';

const service = pb.AccessServiceService;

export type NewKey = Partial<pb.CreateKeyRequest> & { scopes: Scope[] };

export interface KeyChange {
  key: Key;
  /** The endpoints that were bound to the key and are now disabled. */
  disabledWebhookIds: string[];
}

export interface KeyWithToken {
  key: Key;
  /** It cannot be read again, so keep it now. */
  token: string;
}

export interface RevokeOptions extends ChangeOptions {
  /** The key that takes the endpoints over, so that they stay active. */
  transferTo?: string;
  /** Only say what would happen. */
  dryRun?: boolean;
}

export interface Revocation extends KeyChange {
  /** The endpoints that went to `transferTo`. */
  transferredWebhookIds: string[];
}

/** API keys. These calls take the admin key. */
export class Keys {
  constructor(private readonly rpc: Rpc) {}

  /** With no org, here or on the client, this makes a service key, or with the scope `admin` an operator's. */
  async create(key: NewKey, options?: ChangeOptions): Promise<KeyWithToken> {
    const answer = await this.rpc.change(service.createKey, pb.CreateKeyRequest, key, options);
    return { ...answer, key: toKey(answer.key) };
  }

  list(query: { orgId?: string; pageSize?: number } = {}, options?: CallOptions): AsyncGenerator<Key, void> {
    return this.rpc.list(
      service.listKeys,
      pb.ListKeysRequest,
      query,
      (page) => page.keys.map(toKey),
      options,
    );
  }

  async update(id: string, changes: { scopes: Scope[] }, options?: ChangeOptions): Promise<KeyChange> {
    const answer = await this.rpc.change(service.updateKey, pb.UpdateKeyRequest, { ...changes, id }, options);
    return { ...answer, key: toKey(answer.key) };
  }

  /** Gives the key a new token. The old one works during the overlap, a day by default; 0 ends every earlier one. */
  async roll(
    id: string,
    roll: { overlapSeconds?: number } = {},
    options?: ChangeOptions,
  ): Promise<KeyWithToken> {
    const answer = await this.rpc.change(service.rollKey, pb.RollKeyRequest, { ...roll, id }, options);
    return { ...answer, key: toKey(answer.key) };
  }

  async revoke(id: string, { transferTo, dryRun, ...options }: RevokeOptions = {}): Promise<Revocation> {
    const fields = { id, transferTo, dryRun };
    const answer = await this.rpc.change(service.revokeKey, pb.RevokeKeyRequest, fields, options);
    return { ...answer, key: toKey(answer.key) };
  }
}
