import type { CallOptions, ChangeOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/access.js';
import { toOrg, type Org } from '../models.js';
import type { Pause } from '../requests.js';
import type { Rpc } from '../rpc.js';

const service = pb.AccessServiceService;

/** Your product's customers. These calls take the admin key, though a service key with `org:create` may create. */
export class Orgs {
  constructor(private readonly rpc: Rpc) {}

  async create(org: Partial<pb.CreateOrgRequest> = {}, options?: ChangeOptions): Promise<Org> {
    return toOrg((await this.rpc.change(service.createOrg, pb.CreateOrgRequest, org, options)).org);
  }

  /** `search` finds a text in the id or the name, in any case. */
  list(query: { search?: string; pageSize?: number } = {}, options?: CallOptions): AsyncGenerator<Org, void> {
    return this.rpc.list(
      service.listOrgs,
      pb.ListOrgsRequest,
      query,
      (page) => page.orgs.map(toOrg),
      options,
    );
  }

  async get(id: string, options?: CallOptions): Promise<Org> {
    return toOrg((await this.rpc.retrying(service.getOrg, pb.GetOrgRequest, { id }, options)).org);
  }

  /** Makes all the org's deliveries wait. Once this resolves, no further request leaves. */
  async pause(id: string, pause: Pause = {}, options?: ChangeOptions): Promise<Org> {
    return toOrg(
      (await this.rpc.change(service.pauseOrg, pb.PauseOrgRequest, { ...pause, id }, options)).org,
    );
  }

  async resume(id: string, options?: ChangeOptions): Promise<Org> {
    return toOrg((await this.rpc.change(service.resumeOrg, pb.ResumeOrgRequest, { id }, options)).org);
  }

  async update(id: string, changes: { name: string }, options?: ChangeOptions): Promise<Org> {
    return toOrg(
      (await this.rpc.change(service.updateOrg, pb.UpdateOrgRequest, { ...changes, id }, options)).org,
    );
  }

  /** Deletes the org with its keys, endpoints, events and deliveries. */
  async delete(id: string, options?: ChangeOptions): Promise<void> {
    await this.rpc.change(service.deleteOrg, pb.DeleteOrgRequest, { id }, options);
  }
}
