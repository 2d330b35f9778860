import type { Connection, Method } from './connection.js';
import { HooklineError } from './errors.js';
import { buildRequest, serialize, type MessageType } from './requests.js';
import { backOff, isTransient } from './retry.js';

export interface CallOptions {
  /** How long each try may take. */
  timeoutMs?: number;
  /** How often to try again after `unavailable` or `overloaded`. Only reads and emits are ever repeated. */
  maxRetries?: number;
  /** Ends the call, waits between tries included, with the code `cancelled`. */
  signal?: AbortSignal;
}

export interface StreamOptions {
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
  /** Called when the stream is open, and each time it has resumed. Nothing after this moment is missed. */
  onConnect?: (cursor: string) => void;
  /** Called when the stream has broken and is about to be resumed. */
  onRetry?: (error: HooklineError) => void;
}

export interface RpcSettings {
  orgId: string | undefined;
  timeoutMs: number;
  maxRetries: number;
}

/** The four ways to call: once, with retries, page by page, and as a stream that resumes. */
export class Rpc {
  constructor(
    readonly connection: Connection,
    readonly settings: RpcSettings,
  ) {}

  /** For a call that must not happen twice. */
  once<Request extends object, Response>(
    method: Method<Request, Response>,
    type: MessageType<Request>,
    fields: NoInfer<Partial<Request>>,
    options?: CallOptions,
  ): Promise<Response> {
    return this.retrying(method, type, fields, { ...options, maxRetries: 0 });
  }

  async retrying<Request extends object, Response>(
    method: Method<Request, Response>,
    type: MessageType<Request>,
    fields: NoInfer<Partial<Request>>,
    options: CallOptions = {},
  ): Promise<Response> {
    const { timeoutMs = this.settings.timeoutMs, maxRetries = this.settings.maxRetries, signal } = options;
    const request = this.encode(method, type, fields);
    for (let retry = 0; ; retry++) {
      try {
        return await this.connection.unary(method, request, timeoutMs, signal);
      } catch (error) {
        if (!isTransient(error) || retry >= maxRetries) throw error;
        await backOff(retry, error, signal);
      }
    }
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
    { signal, onConnect, onRetry }: StreamOptions = {},
  ): AsyncGenerator<Response, void> {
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

  private encode<Request extends object>(
    method: Method<Request, unknown>,
    type: MessageType<Request>,
    fields: Partial<Request>,
  ): Buffer {
    return serialize(method.requestSerialize, buildRequest(type, fields, this.settings.orgId));
  }
}
