import { setMaxListeners } from 'node:events';
import { callRules, checkOptions } from '../call-options.js';
import { HooklineError, type ErrorCode } from '../errors.js';
import type { PulledMessage } from '../gen/hookline/v1/webhook.js';
import type { OptionRules } from '../options.js';
import { invalid } from '../requests.js';
import { backOff } from '../retry.js';
import type { Messages } from './messages.js';

/** Your work, awaited. If it throws, the message is not acknowledged, and comes again on the retry schedule. */
export type MessageHandler = (message: PulledMessage) => unknown;

export interface ConsumeOptions {
  /** How many messages may be under way at once: 10 by default, 250 at most. */
  concurrency?: number;
  /** Ends the pulling. What is under way is finished and acknowledged first. */
  signal?: AbortSignal;
  /** Told what a handler threw. By default `console.error`. */
  onError?: (error: unknown, message: PulledMessage) => void;
  /** Called when Hookline has answered the first pull, and each time it does so again after `onRetry`. */
  onConnect?: () => void;
  /** Called when a pull has failed and is about to be tried again. */
  onRetry?: (error: HooklineError) => void;
}

const MAX_MESSAGES = 250;
const MAX_WAIT_SECONDS = 30;

const rules: OptionRules<ConsumeOptions> = {
  concurrency: [
    `a whole number from 1 to ${MAX_MESSAGES}`,
    (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_MESSAGES,
  ],
  signal: callRules.signal,
  onError: null,
  onConnect: null,
  onRetry: null,
};

const passingCodes: ErrorCode[] = ['unavailable', 'overloaded', 'internal', 'endpoint_disabled'];

const mayPass = (error: unknown): error is HooklineError =>
  error instanceof HooklineError && passingCodes.includes(error.code);

/** Asks only for as many messages as it can start on at once, so that none spends its minute in a queue. */
export class Consumer {
  private readonly underWay = new Set<Promise<void>>();
  private readonly stopping = new AbortController();
  private failure: { error: unknown } | undefined;
  private failedInARow = 0;
  /** Gathers the messages that are handled while an earlier acknowledgement is on its way. */
  private nextAck: { messages: PulledMessage[]; sent: Promise<void> } | undefined;
  private lastAck: Promise<unknown> = Promise.resolve();
  private onRoom: (() => void) | undefined;

  constructor(
    private readonly messages: Pick<Messages, 'pull' | 'ack'>,
    private readonly handler: MessageHandler,
    private readonly options: ConsumeOptions,
  ) {
    if (typeof handler !== 'function') throw invalid('handler', 'handler must be a function');
    checkOptions(options, rules);
    // Each message that is under way may be waiting on it.
    setMaxListeners(0, this.stopping.signal);
  }

  async run(): Promise<void> {
    const { signal } = this.options;
    const stop = () => this.stopping.abort();
    if (signal?.aborted) return;
    signal?.addEventListener('abort', stop);
    await this.pullUntilStopped().catch((error: unknown) => this.fail(error));
    await Promise.all(this.underWay);
    signal?.removeEventListener('abort', stop);
    if (this.failure) throw this.failure.error;
  }

  private async pullUntilStopped(): Promise<void> {
    const { concurrency = 10, onConnect, onRetry } = this.options;
    const { signal } = this.stopping;
    let isConnected = false;
    let retry = 0;
    while (!signal.aborted) {
      if (this.underWay.size >= concurrency) await new Promise<void>((resolve) => (this.onRoom = resolve));
      try {
        // The first pull does not wait, so that `onConnect` is called at once.
        const pull = {
          max: concurrency - this.underWay.size,
          waitSeconds: isConnected ? MAX_WAIT_SECONDS : 0,
        };
        const messages = await this.messages.pull(pull, { signal, maxRetries: 0 });
        if (!isConnected) onConnect?.();
        [isConnected, retry] = [true, 0];
        for (const message of messages) this.start(message);
      } catch (error) {
        if (!mayPass(error)) throw error;
        isConnected = false;
        onRetry?.(error);
        await this.rest(retry++, error);
      }
    }
  }

  private start(message: PulledMessage): void {
    const work = this.handle(message)
      .catch((error: unknown) => this.fail(error))
      .finally(() => {
        this.underWay.delete(work);
        this.onRoom?.();
      });
    this.underWay.add(work);
  }

  private async handle(message: PulledMessage): Promise<void> {
    const { onError = (error) => console.error(error) } = this.options;
    try {
      await this.handler(message);
    } catch (error) {
      onError(error, message);
      // Otherwise a handler that is broken would spend an attempt of the whole backlog within seconds.
      return this.rest(this.failedInARow++);
    }
    this.failedInARow = 0;
    await this.acknowledge(message);
  }

  private acknowledge(message: PulledMessage): Promise<void> {
    if (!this.nextAck) {
      const messages: PulledMessage[] = [];
      const sent = this.lastAck.then(() => {
        this.nextAck = undefined;
        return this.sendAck(messages);
      });
      this.nextAck = { messages, sent };
      this.lastAck = sent.catch(() => undefined);
    }
    this.nextAck.messages.push(message);
    return this.nextAck.sent;
  }

  /** A late acknowledgement still counts, so this goes on for as long as the consumer does. */
  private async sendAck(messages: PulledMessage[]): Promise<void> {
    for (let retry = 0; ; retry++) {
      try {
        await this.messages.ack(messages);
        return;
      } catch (error) {
        if (!mayPass(error) || this.stopping.signal.aborted) throw error;
        await this.rest(retry, error);
      }
    }
  }

  private rest(retry: number, error?: HooklineError): Promise<void> {
    return backOff(retry, error, this.stopping.signal).catch(() => undefined);
  }

  /** Stops the consumer. A call that the signal or `close()` has cancelled is no failure. */
  private fail(error: unknown): void {
    if (!(error instanceof HooklineError && error.code === 'cancelled')) this.failure ??= { error };
    this.stopping.abort();
  }
}
