import { connect, type ChannelModel, type ConfirmChannel, type Options } from 'amqplib';
import { within } from '../../../support/concurrency/waiting.js';
import { CONNECT_TIMEOUT_MS } from '../source.js';
import { channelError, connectError, missingQueue } from './errors.js';
import type { Broker } from './uri.js';

const CLOSE_WAIT_MS = 2000;

/** A connection with one channel. The first error of either ends both. */
export class Link {
  /** Resolves with the cause, in plain words. */
  readonly ended: Promise<Error>;
  private failure: Error | undefined;
  private channel!: ConfirmChannel;
  private end!: (cause: unknown) => void;
  private returns = 0;
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly broker: Broker,
    private readonly connection: ChannelModel,
    private readonly socket: AbortController,
  ) {
    this.ended = new Promise((resolve) => {
      this.end = (cause) => resolve((this.failure ??= channelError(broker, cause ?? new Error('closed'))));
    });
    connection.on('error', this.end).on('close', this.end);
    void this.ended.then(() => this.close());
  }

  /** `purpose` shows in the broker's list of connections. */
  static async open(broker: Broker, purpose: string): Promise<Link> {
    const socket = new AbortController();
    const options = {
      ...broker.tls,
      signal: socket.signal,
      noDelay: true,
      timeout: CONNECT_TIMEOUT_MS,
      clientProperties: { connection_name: `hookline relay: ${purpose}` },
    };
    const connection = await connect(broker.address, options).catch((cause: unknown) => {
      throw connectError(broker, cause);
    });
    const link = new Link(broker, connection, socket);
    link.channel = await link.use(() => connection.createConfirmChannel());
    link.channel.on('error', link.end).on('return', () => link.returns++);
    return link;
  }

  /** Once a channel has closed, amqplib says only that. This throws what closed it. */
  async use<Result>(work: (channel: ConfirmChannel) => Result | Promise<Result>): Promise<Result> {
    try {
      return await work(this.channel);
    } catch (error) {
      throw this.failure ?? error;
    }
  }

  /** Resolves once the queue has the message on disk. */
  async publish(queue: string, body: Buffer, properties: Options.Publish): Promise<void> {
    const returnsBefore = this.returns;
    const options = { ...properties, persistent: true, mandatory: true };
    const refusal = await this.use(
      (channel) => new Promise((resolve) => channel.sendToQueue(queue, body, options, resolve)),
    );
    if (refusal)
      throw (
        this.failure ?? new Error(`RabbitMQ refused a message for the queue "${queue}", which may be full`)
      );
    // The broker confirms a message that no queue took, after it has returned it.
    if (this.returns !== returnsBefore) throw missingQueue(this.broker, queue);
  }

  close(): Promise<void> {
    const quietly = async (closable?: { close(): Promise<void> }) => closable?.close().catch(() => undefined);
    // The channel goes first, since the connection's close would overtake its last acknowledgements.
    this.closing ??= within(
      CLOSE_WAIT_MS,
      quietly(this.channel).then(() => quietly(this.connection)),
    ).then(() => this.socket.abort());
    return this.closing;
  }
}

/** Connects when it is first needed, and again after a link has ended. */
export class StandingLink {
  private opening: Promise<Link> | undefined;

  constructor(private readonly open: () => Promise<Link>) {}

  get(): Promise<Link> {
    const forget = () => (this.opening = undefined);
    if (!this.opening) {
      this.opening = this.open();
      this.opening.then(({ ended }) => ended).then(forget, forget);
    }
    return this.opening;
  }

  async close(): Promise<void> {
    const link = await this.opening?.catch(() => undefined);
    await link?.close();
  }
}
