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

/** API keys. These calls take the admin key. */
export class Keys {
  constructor(private readonly rpc: Rpc) {}

  /** With no org, here or on the client, this makes a service key. The token cannot be read again. */
  async create(key: NewKey, options?: ChangeOptions): Promise<{ key: Key; token: string }> {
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

  async revoke(id: string, options?: ChangeOptions): Promise<KeyChange> {
    const answer = await this.rpc.change(service.revokeKey, pb.RevokeKeyRequest, { id }, options);
    return { ...answer, key: toKey(answer.key) };
  }
}
