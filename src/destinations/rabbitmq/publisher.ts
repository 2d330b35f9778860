import type { Socket } from 'node:net';
import type { ChannelModel, ConfirmChannel, Message } from 'amqplib';
import ms from 'ms';
import { errorCode, SendFailure, TimedOut } from '../../egress/failure.js';
import type { Outcome } from '../../rules/delivery/outcome.js';
import { SECOND } from '../../rules/time.js';
import { within } from '../../support/concurrency/waiting.js';
import type { Outgoing } from '../service-kind.js';
import { createClient, type Login } from './amqp.js';
import { BLOCKED, NOT_STORED, outcomeOfClosing, outcomeOfLogin, UNROUTABLE } from './errors.js';
import { GuardedStream } from './guarded-stream.js';
import type { RabbitmqOptions } from './kind.js';

/** The broker may stay silent for `idleMs`, and has `totalMs` in all for a message. */
export interface Limits {
  idleMs: number;
  totalMs: number;
}

const CLOSING_LIMIT_MS = SECOND;

const CLOSED_BEFORE: Outcome = {
  kind: 'unreachable',
  error: 'The connection to the broker closed just before the message was sent',
  wasStale: true,
};

/** One connection to a broker, with one channel on which every message is persistent, mandatory and confirmed. */
export class Publisher {
  private readonly stream: GuardedStream;
  private readonly client: ChannelModel;
  private readonly logIn: (login: Login) => Promise<void>;
  private channel: ConfirmChannel | undefined;
  /** Why the connection has ended. */
  private failure: Error | undefined;
  private isBlocked = false;
  private published = 0;
  /** Each confirmation starts these timers again, since messages may queue behind others on a slow link. */
  private readonly silences = new Set<NodeJS.Timeout>();
  /** The ids of the unconfirmed messages, each with whether the broker has returned it, which comes first. */
  private readonly returned = new Map<string, boolean>();

  constructor(
    socket: Socket,
    private readonly explainSilence: (error: unknown) => Promise<Outcome>,
  ) {
    this.stream = new GuardedStream(socket);
    ({ client: this.client, logIn: this.logIn } = createClient(this.stream));
    for (const emitter of [this.stream, this.client]) emitter.on('error', (error: Error) => this.end(error));
    this.client.on('close', (error?: Error) => this.end(error));
    this.client.on('blocked', () => (this.isBlocked = true));
    this.client.on('unblocked', () => (this.isBlocked = false));
  }

  get isOpen(): boolean {
    return !this.failure;
  }

  /** Gives an outcome if it fails. */
  async open(login: Login, limitMs: number): Promise<Outcome | undefined> {
    const timer = this.endAfter(limitMs, 'The broker did not finish the login within');
    try {
      await this.logIn(login);
      this.channel = this.listenTo(await this.client.createConfirmChannel());
      return undefined;
    } catch (error) {
      this.end(error as Error);
      return outcomeOfLogin(error as Error) ?? (await this.outcomeOfEnd(0));
    } finally {
      clearTimeout(timer);
    }
  }

  async publish(messages: Outgoing[], options: RabbitmqOptions, limits: Limits): Promise<Outcome[]> {
    const { channel } = this;
    if (!channel || this.failure) return messages.map(() => CLOSED_BEFORE);
    const words = 'The broker did not confirm the message within';
    const [silence, total] = [this.endAfter(limits.idleMs, words), this.endAfter(limits.totalMs, words)];
    this.silences.add(silence);
    try {
      return await Promise.all(messages.map((message) => this.publishOne(channel, message, options)));
    } finally {
      this.silences.delete(silence);
      for (const timer of [silence, total]) clearTimeout(timer);
    }
  }

  /** Says goodbye, since a broker logs a warning for each connection that just ends. */
  async close(): Promise<void> {
    if (this.isOpen)
      await within(
        CLOSING_LIMIT_MS,
        this.client.close().catch(() => undefined),
      );
    this.end();
  }

  private async publishOne(
    channel: ConfirmChannel,
    { message: { head }, headers, body }: Outgoing,
    { exchange = '', routingKey = head.type }: RabbitmqOptions,
  ): Promise<Outcome> {
    const { 'content-type': contentType, ...others } = headers;
    const properties = {
      persistent: true,
      mandatory: true,
      messageId: head.id,
      type: head.type,
      timestamp: Number(headers['webhook-timestamp']),
      contentType,
      headers: others,
    };
    const error = await new Promise((resolve) => {
      channel.publish(exchange, routingKey, body, properties, resolve);
      this.published += 1;
      this.returned.set(head.id, false);
    });
    const wasReturned = this.returned.get(head.id);
    this.returned.delete(head.id);
    if (!error) return wasReturned === false ? { kind: 'delivered' } : UNROUTABLE;
    return this.failure ? this.outcomeOfEnd(body.length) : NOT_STORED;
  }

  private listenTo(channel: ConfirmChannel): ConfirmChannel {
    channel.on('error', (error: Error) => this.end(error));
    channel.on('return', ({ properties }: Message) => {
      const id = String(properties.messageId);
      if (this.returned.has(id)) this.returned.set(id, true);
    });
    // amqplib would grow a list to the size of any number that it is told, and later walk through all of it.
    for (const confirmation of ['ack', 'nack'])
      channel.prependListener(confirmation, ({ deliveryTag }: { deliveryTag: number }) => {
        if (deliveryTag < 1 || deliveryTag > this.published)
          throw new SendFailure('The broker confirmed a message that it was not sent');
      });
    channel.on('ack', () => this.silences.forEach((timer) => timer.refresh()));
    return channel;
  }

  private endAfter(limitMs: number, words: string): NodeJS.Timeout {
    return setTimeout(() => this.end(new TimedOut(`${words} ${ms(limitMs)}`)), limitMs);
  }

  /** The stream's error makes amqplib fail whatever is unconfirmed. */
  private end(error: Error = new SendFailure('The connection to the broker was closed')): void {
    this.failure ??= error;
    this.stream.destroy(this.failure);
  }

  private outcomeOfEnd(bytes: number): Outcome | Promise<Outcome> {
    const failure = this.failure as Error;
    if (this.isBlocked && failure instanceof TimedOut) return BLOCKED;
    const isOfNetwork = failure instanceof SendFailure || errorCode(failure) !== undefined;
    return (
      outcomeOfClosing(failure, bytes) ??
      this.explainSilence(isOfNetwork ? failure : new SendFailure('The server does not speak AMQP 0-9-1'))
    );
  }
}
