import type { CallOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/webhook.js';
import type { Rpc } from '../rpc.js';

/** A script, and either an `eventType` or an `eventId` to run it on. */
export type PreviewRequest = Partial<pb.PreviewTransformRequest> & { transform: string };

/** It has a `body` or an `error`. */
export type Preview = pb.PreviewTransformResponse;

/** The scripts that make the bodies of endpoints' requests. */
export class Transforms {
  constructor(private readonly rpc: Rpc) {}

  /** Runs a script, and sends and stores nothing. A script that fails gives an `error` and does not throw. */
  preview(request: PreviewRequest, options?: CallOptions): Promise<Preview> {
    const method = pb.WebhookServiceService.previewTransform;
    return this.rpc.retrying(method, pb.PreviewTransformRequest, request, options);
  }
}
