import type { CallOptions, ChangeOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/access.js';
import { kindOf } from '../json.js';
import { toOrg, type Org, type OrgSettings } from '../models.js';
import { checkFields, invalid, maskOf, type Changes, type Pause } from '../requests.js';
import type { Rpc } from '../rpc.js';

const service = pb.AccessServiceService;

export type NewOrg = Partial<pb.CreateOrgRequest>;

export interface OrgChanges {
  name?: string;
  /** An absent setting stays, and `null` restores its default. `settings: null` restores them all. */
  settings?: Changes<OrgSettings> | null;
}

// The generated code would drop a misspelt setting without a word.
function toSettings(settings: OrgChanges['settings']): pb.OrgSettings | undefined {
  if (settings === undefined || settings === null) return undefined;
  if (kindOf(settings) !== 'Object') throw invalid('settings', 'settings must be an object');
  const message = pb.OrgSettings.fromPartial(settings as OrgSettings);
  checkFields(message, settings, 'settings.');
  return message;
}

function maskOfChanges({ settings, ...others }: OrgChanges): string[] {
  const settingPaths =
    settings === null ? ['settings'] : maskOf(settings ?? {}, []).map((path) => `settings.${path}`);
  return [...maskOf(others, []), ...settingPaths];
}

/** Your product's customers. These calls take the admin key, though a service key with `org:create` may create. */
export class Orgs {
  constructor(private readonly rpc: Rpc) {}

  /** Only the admin key may give `settings`. */
  async create(org: NewOrg = {}, options?: ChangeOptions): Promise<Org> {
    const fields = { ...org, settings: toSettings(org.settings) };
    return toOrg((await this.rpc.change(service.createOrg, pb.CreateOrgRequest, fields, options)).org);
  }

  /** `search` finds a text in the id or the name, in any case. `deleted` lists those that can be restored instead. */
  list(
    query: { search?: string; deleted?: boolean; pageSize?: number } = {},
    options?: CallOptions,
  ): AsyncGenerator<Org, void> {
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

  /** Changes the name and the settings that are given. */
  async update(id: string, changes: OrgChanges, options?: ChangeOptions): Promise<Org> {
    const settings = toSettings(changes.settings);
    const fields = { ...changes, id, settings, updateMask: maskOfChanges(changes) };
    return toOrg((await this.rpc.change(service.updateOrg, pb.UpdateOrgRequest, fields, options)).org);
  }

  /** Deletes the org with its keys, endpoints, events and deliveries. With a grace it can be restored for a time. */
  async delete(id: string, options?: ChangeOptions): Promise<void> {
    await this.rpc.change(service.deleteOrg, pb.DeleteOrgRequest, { id }, options);
  }

  /** Brings back the latest deleted org with this id, or that of `deletionId`. It is paused until you resume it. */
  async restore(id: string, which: { deletionId?: string } = {}, options?: ChangeOptions): Promise<Org> {
    return toOrg(
      (await this.rpc.change(service.restoreOrg, pb.RestoreOrgRequest, { ...which, id }, options)).org,
    );
  }

  /** Removes a deleted org's rows now, so that it can no longer be restored. */
  async purge(deletionId: string, options?: ChangeOptions): Promise<void> {
    await this.rpc.change(service.purgeDeletedOrg, pb.PurgeDeletedOrgRequest, { deletionId }, options);
  }
}
