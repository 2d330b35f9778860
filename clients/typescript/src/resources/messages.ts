import type { CallOptions } from '../call-options.js';
import { HooklineError } from '../errors.js';
import * as pb from '../gen/hookline/v1/webhook.js';
import type { Rpc } from '../rpc.js';
import { Consumer, type ConsumeOptions, type MessageHandler } from './consumer.js';

const service = pb.WebhookServiceService;

/** `verify({ secret, ...message })` checks it. */
export type PulledMessage = pb.PulledMessage;

/** A pull token holds the id of its endpoint. */
export function endpointOfPullToken(key: string): string | undefined {
  const ulid = /^hkq_([0-9A-Z]{26})_/.exec(key)?.[1];
  return ulid && `wh_${ulid}`;
}

/** The messages of the pull endpoint whose token is this client's key. */
export class Messages {
  constructor(private readonly rpc: Rpc) {}

  /** Takes what is due: 10 messages by default. Each must be acknowledged within a minute, or it comes again. */
  async pull(
    pull: { max?: number; waitSeconds?: number } = {},
    options?: CallOptions,
  ): Promise<PulledMessage[]> {
    const fields = { ...pull, id: this.endpointId() };
    return (await this.rpc.waiting(service.pullMessages, pb.PullMessagesRequest, fields, options)).messages;
  }

  /** Acknowledges messages, or their receipts. Resolves with how many of them are now delivered. */
  async ack(messages: readonly ({ receipt: string } | string)[], options?: CallOptions): Promise<number> {
    const receipts = messages.map((message) => (typeof message === 'string' ? message : message.receipt));
    const fields = { id: this.endpointId(), receipts };
    return (await this.rpc.retrying(service.ackMessages, pb.AckMessagesRequest, fields, options))
      .acknowledged;
  }

  /**
   * Pulls until the signal, and acknowledges each message whose handler resolves. It waits out outages and a disabled
   * endpoint, and rejects when the token is refused.
   */
  async consume(handler: MessageHandler, options: ConsumeOptions = {}): Promise<void> {
    await new Consumer(this, handler, options).run();
  }

  private endpointId(): string {
    const { pullsFrom } = this.rpc.settings;
    if (pullsFrom) return pullsFrom;
    throw new HooklineError('forbidden', "The key must be an endpoint's pull token, which starts with hkq_");
  }
}
