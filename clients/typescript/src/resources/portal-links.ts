import * as pb from '../gen/hookline/v1/access.js';
import type { CallOptions, Rpc } from '../rpc.js';

export interface PortalLink {
  url: string;
  expiresAt: Date;
}

/** Short-lived links to the page where a customer manages its own endpoints. */
export class PortalLinks {
  constructor(private readonly rpc: Rpc) {}

  async create(link: Partial<pb.CreatePortalLinkRequest> = {}, options?: CallOptions): Promise<PortalLink> {
    const method = pb.AccessServiceService.createPortalLink;
    return (await this.rpc.once(method, pb.CreatePortalLinkRequest, link, options)) as PortalLink;
  }
}
