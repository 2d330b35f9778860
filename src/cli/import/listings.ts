import { LRUCache } from 'lru-cache';
import type { Webhook } from '../../../clients/typescript/src/index.js';
import { MAX_ENDPOINTS } from '../../rules/access/org-settings.js';
import { patiently, type Access } from './access.js';
import { isRefusal } from './refusals.js';

/** As many orgs as an import works on at once. */
const REMEMBERED_ORGS = 64;

export interface Listing {
  /** By id, and by uid, which never looks like an id. */
  byName: Map<string, Webhook>;
  /** It has all that the org had when it was read. */
  isWhole: boolean;
}

/** The newest endpoints of the orgs in hand, read by the page. So a repeated import costs what an export does. */
export class Listings {
  private readonly byOrg = new LRUCache<string, { listing?: Listing }>({ max: REMEMBERED_ORGS });

  constructor(private readonly access: Access) {}

  /** Nothing if the org does not exist, or the key may not list its endpoints. */
  async of(orgId: string): Promise<Listing | undefined> {
    const known = this.byOrg.get(orgId) ?? { listing: await this.read(orgId) };
    this.byOrg.set(orgId, known);
    return known.listing;
  }

  /** An org that has just been made has no endpoint to look for. */
  addNew(orgId: string): void {
    this.byOrg.set(orgId, { listing: { byName: new Map(), isWhole: true } });
  }

  private async read(orgId: string): Promise<Listing | undefined> {
    const { caller, session } = this.access;
    if (!caller.scopes.includes('webhook:manage')) return undefined;
    const byName = new Map<string, Webhook>();
    let count = 0;
    try {
      for await (const endpoint of session.hookline
        .forOrg(orgId)
        .webhooks.list({ pageSize: 250 }, patiently)) {
        byName.set(endpoint.id, endpoint);
        if (endpoint.uid) byName.set(endpoint.uid, endpoint);
        if (++count === MAX_ENDPOINTS) return { byName, isWhole: false };
      }
      return { byName, isWhole: true };
    } catch (error) {
      if (isRefusal(error)) return undefined;
      throw error;
    }
  }
}
