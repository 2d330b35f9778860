import type { ChangeOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/access.js';
import type { Theme } from '../models.js';
import { enumValue } from '../requests.js';
import type { Rpc } from '../rpc.js';

export type NewPortalLink = Partial<Omit<pb.CreatePortalLinkRequest, 'theme'>> & { theme?: Theme };

export interface PortalLink {
  url: string;
  expiresAt: Date;
}

/** Short-lived links to the page where a customer manages its own endpoints. */
export class PortalLinks {
  constructor(private readonly rpc: Rpc) {}

  async create(link: NewPortalLink = {}, options?: ChangeOptions): Promise<PortalLink> {
    const method = pb.AccessServiceService.createPortalLink;
    const fields = { ...link, theme: link.theme && enumValue('theme', pb.Theme, 'THEME', link.theme) };
    return (await this.rpc.change(method, pb.CreatePortalLinkRequest, fields, options)) as PortalLink;
  }
}
