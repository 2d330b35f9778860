import type { ChangeOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/access.js';
import type { Rpc } from '../rpc.js';

const service = pb.AccessServiceService;

export type NewConsoleLink = Partial<pb.CreateConsoleLinkRequest>;

export interface ConsoleLink {
  url: string;
  expiresAt: Date;
}

/** Short-lived links to the operator's console. These calls take the admin key. */
export class ConsoleLinks {
  constructor(private readonly rpc: Rpc) {}

  async create(link: NewConsoleLink = {}, options?: ChangeOptions): Promise<ConsoleLink> {
    const method = service.createConsoleLink;
    return (await this.rpc.change(method, pb.CreateConsoleLinkRequest, link, options)) as ConsoleLink;
  }

  /** Ends every console link. */
  async deleteAll(options?: ChangeOptions): Promise<void> {
    await this.rpc.change(service.deleteConsoleLinks, pb.DeleteConsoleLinksRequest, {}, options);
  }
}
