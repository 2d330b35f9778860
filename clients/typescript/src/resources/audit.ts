import type { CallOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/control.js';
import { toAuditEntry, type AuditEntry } from '../models.js';
import type { Rpc } from '../rpc.js';

export type AuditQuery = Partial<Omit<pb.ListAuditEntriesRequest, 'pageToken'>>;

/** Who changed what. */
export class Audit {
  constructor(private readonly rpc: Rpc) {}

  /** Newest first. For the admin key, no org means every entry. */
  list(query: AuditQuery = {}, options?: CallOptions): AsyncGenerator<AuditEntry, void> {
    const method = pb.ControlServiceService.listAuditEntries;
    const itemsOf = (page: pb.ListAuditEntriesResponse) => page.entries.map(toAuditEntry);
    return this.rpc.list(method, pb.ListAuditEntriesRequest, query, itemsOf, options);
  }
}
