import type { CallOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/webhook.js';
import { toRecovery, type Recovery } from '../models.js';
import type { Rpc } from '../rpc.js';

/** The background jobs that `webhooks.recover` starts. */
export class Recoveries {
  constructor(private readonly rpc: Rpc) {}

  async get(id: string, options?: CallOptions): Promise<Recovery> {
    const method = pb.WebhookServiceService.getRecovery;
    return toRecovery((await this.rpc.retrying(method, pb.GetRecoveryRequest, { id }, options)).recovery);
  }
}
