import type { ChangeOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/control.js';
import { toSendingState, type SendingState } from '../models.js';
import type { Pause } from '../requests.js';
import type { Rpc } from '../rpc.js';

const service = pb.ControlServiceService;

/** The deliveries of every org but `_hookline`, whatever org the client has. These calls take the admin key. */
export class Sending {
  constructor(private readonly rpc: Rpc) {}

  /** Makes them all wait. Once this resolves, no further request leaves. */
  async pause(pause: Pause = {}, options?: ChangeOptions): Promise<SendingState> {
    const answer = await this.rpc.change(service.pauseSending, pb.PauseSendingRequest, pause, options);
    return toSendingState(answer.sending);
  }

  /** Orgs' and endpoints' own pauses stay. */
  async resume(options?: ChangeOptions): Promise<SendingState> {
    const answer = await this.rpc.change(service.resumeSending, pb.ResumeSendingRequest, {}, options);
    return toSendingState(answer.sending);
  }
}
