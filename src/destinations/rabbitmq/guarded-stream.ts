import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { SendFailure } from '../../egress/failure.js';

/** Room for a broker's part of the handshake. After that it only confirms or returns what it was sent. */
const SPARE_BYTES = 256 * 1024;

/**
 * What amqplib is given in place of the socket. amqplib trusts its broker, which here is a customer's server: whatever
 * that server sends may end this connection, but neither the process nor its memory.
 */
export class GuardedStream extends Duplex {
  private allowance = SPARE_BYTES;

  constructor(private readonly socket: Socket) {
    super();
    this.on('error', () => undefined);
    socket.on('data', (chunk: Buffer) => {
      this.allowance -= chunk.length;
      if (this.allowance >= 0) this.push(chunk);
      else this.destroy(new SendFailure('The server sent more than a broker would'));
    });
    socket.on('error', (error) => this.destroy(error));
    socket.on('close', () => this.destroy(new SendFailure('The broker closed the connection')));
  }

  /** amqplib does all its reading inside this stream's events, and some of it throws. */
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    try {
      return super.emit(event, ...args);
    } catch (error) {
      this.destroy(error as Error);
      return true;
    }
  }

  override _read(): void {
    // The allowance bounds what is buffered, so the socket is never paused.
  }

  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    const bytes = Buffer.concat(chunks.map(({ chunk }) => chunk));
    this.allowance += 2 * bytes.length;
    this.socket.write(bytes, () => done());
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.socket.destroy();
    done(error);
  }
}
