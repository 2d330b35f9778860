import { callRules, changeRules, checkOptions, streamRules } from './call-options.js';
import type { CallOptions, ChangeOptions, StreamOptions } from './call-options.js';
import type { Connection, Method } from './connection.js';
import { HooklineError } from './errors.js';
import { newIdempotencyKey } from './idempotency.js';
import { buildRequest, serialize, type MessageType } from './requests.js';
import { backOff, isTransient } from './retry.js';

export interface RpcSettings {
  orgId: string | undefined;
  timeoutMs: number;
  maxRetries: number;
  /** The endpoint whose pull token is the client's key. */
  pullsFrom: string | undefined;
}

/** The ways to call: with retries, waiting, as a change with its key, page by page, and as a stream that resumes. */
export class Rpc {
  constructor(
    readonly connection: Connection,
    readonly settings: RpcSettings,
  ) {}

  /** For a call that is harmless to repeat as it is: a read, an acknowledgement, or an emit with its key inside. */
  async retrying<Request extends object, Response>(
    method: Method<Request, Response>,
    type: MessageType<Request>,
    fields: NoInfer<Partial<Request>>,
    options: CallOptions = {},
  ): Promise<Response> {
    checkOptions(options, callRules);
    return this.send(method, this.encode(method, type, fields), options);
  }

  /** Like `retrying`, for a request that asks the server to wait. */
  async waiting<Request extends { waitSeconds: number }, Response>(
    method: Method<Request, Response>,
    type: MessageType<Request>,
    fields: NoInfer<Partial<Request>>,
    options: CallOptions = {},
  ): Promise<Response> {
    checkOptions(options, callRules);
    const waitMs = (fields.waitSeconds ?? 0) * 1000;
    return this.send(method, this.encode(method, type, fields), options, { waitMs });
  }

  /** For a call that makes or changes something. Every try has the same key, so it takes effect once. */
  async change<Request extends object, Response>(
    method: Method<Request, Response>,
    type: MessageType<Request>,
    fields: NoInfer<Partial<Request>>,
    options: ChangeOptions = {},
  ): Promise<Response> {
    checkOptions(options, changeRules);
    const { idempotencyKey = newIdempotencyKey() } = options;
    return this.send(method, this.encode(method, type, fields), options, { idempotencyKey });
  }

  async *list<Request extends { pageToken: string }, Response extends { nextPageToken: string }, Item>(
    method: Method<Request, Response>,
    type: MessageType<Request>,
    fields: NoInfer<Partial<Request>>,
    itemsOf: (page: Response) => Item[],
    options?: CallOptions,
  ): AsyncGenerator<Item, void> {
    let pageToken = '';
    do {
      const page = await this.retrying(method, type, { ...fields, pageToken }, options);
      yield* itemsOf(page);
      pageToken = page.nextPageToken;
    } while (pageToken);
  }

  /** Once it has been open, a stream is resumed for as long as it takes. */
  async *follow<Request extends { cursor: string }, Response extends { cursor: string }>(
    method: Method<Request, Response>,
    type: MessageType<Request>,
    fields: NoInfer<Partial<Request>>,
    options: StreamOptions = {},
  ): AsyncGenerator<Response, void> {
    checkOptions(options, streamRules);
    const { signal, onConnect, onRetry } = options;
    let cursor: string | undefined = fields.cursor;
    let maxRetries = this.settings.maxRetries;
    let retry = 0;
    for (;;) {
      let isOpen = false;
      try {
        const request = this.encode(method, type, { ...fields, cursor });
        for await (const message of this.connection.stream(method, request, signal)) {
          if (!isOpen) onConnect?.(message.cursor);
          isOpen = true;
          maxRetries = Infinity;
          retry = 0;
          yield message;
          cursor = message.cursor;
        }
        throw new HooklineError('unavailable', 'The server ended the stream');
      } catch (error) {
        if (error instanceof HooklineError && error.code === 'cancelled') return;
        if (!isTransient(error) || retry >= maxRetries) throw error;
        onRetry?.(error);
        // If the wait is cancelled, so is the next turn.
        await backOff(retry++, error, signal).catch(() => undefined);
      }
    }
  }

  private async send<Response>(
    method: Method<never, Response>,
    request: Buffer,
    { timeoutMs = this.settings.timeoutMs, maxRetries = this.settings.maxRetries, signal }: CallOptions,
    terms: { idempotencyKey?: string; waitMs?: number } = {},
  ): Promise<Response> {
    for (let retry = 0; ; retry++) {
      try {
        return await this.connection.unary(method, request, { timeoutMs, signal, ...terms });
      } catch (error) {
        if (!isTransient(error) || retry >= maxRetries) throw error;
        await backOff(retry, error, signal);
      }
    }
  }

  private encode<Request extends object>(
    method: Method<Request, unknown>,
    type: MessageType<Request>,
    fields: Partial<Request>,
  ): Buffer {
    return serialize(method.requestSerialize, buildRequest(type, fields, this.settings.orgId));
  }
}
