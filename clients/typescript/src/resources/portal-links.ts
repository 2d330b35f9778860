import type { ChangeOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/access.js';
import type { Rpc } from '../rpc.js';

export interface PortalLink {
  url: string;
  expiresAt: Date;
}

/** Short-lived links to the page where a customer manages its own endpoints. */
export class PortalLinks {
  constructor(private readonly rpc: Rpc) {}

  async create(link: Partial<pb.CreatePortalLinkRequest> = {}, options?: ChangeOptions): Promise<PortalLink> {
    const method = pb.AccessServiceService.createPortalLink;
    return (await this.rpc.change(method, pb.CreatePortalLinkRequest, link, options)) as PortalLink;
  }
}
