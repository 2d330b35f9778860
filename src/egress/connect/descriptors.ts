import type { Socket } from 'node:net';
import { budgetDescriptors, type DescriptorBudget } from './descriptor-budget.js';

/** Keeps connections of every protocol within the process's open files, by closing the longest idle to make room. */
export class Descriptors {
  readonly budget: DescriptorBudget;
  /** The socket that has been idle for longest comes first. */
  readonly idle = new Set<Socket>();
  private inUse = 0;

  constructor(openFileLimit?: number) {
    this.budget = budgetDescriptors(openFileLimit);
  }

  /** Makes room for one request. Call `release` once it has ended. */
  take(): void {
    const maxIdle = this.budget.maxIdle(++this.inUse);
    for (const socket of this.idle) {
      if (this.idle.size <= maxIdle) return;
      this.idle.delete(socket);
      socket.destroy();
    }
  }

  release(): void {
    this.inUse -= 1;
  }
}
