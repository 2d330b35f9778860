import type { Socket } from 'node:net';
import { SECOND } from '../../rules/time.js';
import type { Descriptors } from './descriptors.js';

/** A message that was prepared may be held back after all, of which nobody is told. */
const EXPECTED_FOR_MS = 2 * SECOND;

/**
 * A socket that many messages share. It counts as an open request while any of them is under way or about to be.
 * Otherwise it is idle, and may be closed to make room.
 */
export class KeptSocket {
  private expected = 0;
  private underWay = 0;
  private isBusy = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly descriptors: Descriptors,
    private readonly idle: { ms: number; close(): void },
  ) {
    socket.once('close', () => this.review());
  }

  expectMessage(): void {
    this.expected += 1;
    this.review();
  }

  async carry<T>(count: number, send: () => Promise<T>): Promise<T> {
    this.expected = Math.max(this.expected - count, 0);
    this.underWay += 1;
    this.review();
    try {
      return await send();
    } finally {
      this.underWay -= 1;
      this.review();
    }
  }

  private review(): void {
    const { socket, descriptors } = this;
    const isBusy = !socket.destroyed && this.expected + this.underWay > 0;
    descriptors.idle.delete(socket);
    if (isBusy && !this.isBusy) descriptors.take();
    if (!isBusy && this.isBusy) descriptors.release();
    this.isBusy = isBusy;

    clearTimeout(this.timer);
    if (socket.destroyed || this.underWay > 0) return;
    if (isBusy) {
      this.timer = setTimeout(() => this.stopExpecting(), EXPECTED_FOR_MS).unref();
    } else {
      descriptors.idle.add(socket);
      this.timer = setTimeout(() => this.idle.close(), this.idle.ms).unref();
    }
  }

  private stopExpecting(): void {
    this.expected = 0;
    this.review();
  }
}
