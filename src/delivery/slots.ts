import { LRUCache } from 'lru-cache';
import { FairBudget } from '../concurrency/fair-budget.js';
import { Tally } from '../concurrency/tally.js';
import { DEFAULT_CONCURRENCY } from '../rules/endpoint-health.js';
import { MINUTE } from '../rules/time.js';
import type { Lane } from '../store/delivery-row.js';

/** The right to have one attempt open, from before it is marked begun until its result is stored. */
export interface Slot {
  release(): void;
}

const BYTES_PER_UNIT = 32 * 1024;

// An endpoint earns the full window by answering, so one that hangs ties up few sockets.
const UNPROVEN_CONCURRENCY = 16;

/** Shares this process's sending capacity between orgs, and each org's share between its endpoints. */
export class Slots {
  private readonly budget: FairBudget;
  private readonly open = new Tally();
  private readonly units = new Tally();
  private readonly answering = new LRUCache<string, true>({ max: 50_000, ttl: MINUTE });
  private readonly watchers = new Map<string, () => void>();
  private total = 0;
  private onEmpty: (() => void) | undefined;

  constructor(capacity: number) {
    this.budget = new FairBudget(capacity);
  }

  openAt(endpointId: string): number {
    return this.open.of(endpointId);
  }

  /** How many more attempts the endpoint may have open here, under its own limit or else the default one. */
  roomAt(endpointId: string, limit?: number): number {
    const window = limit ?? (this.answering.has(endpointId) ? DEFAULT_CONCURRENCY : UNPROVEN_CONCURRENCY);
    return window - this.openAt(endpointId);
  }

  noteAnswer(endpointId: string, answered: boolean): void {
    if (answered) this.answering.set(endpointId, true);
    else this.answering.delete(endpointId);
  }

  take({ orgId, endpointId }: Lane, bytes: number): Slot | undefined {
    // The rule of the budget once more, within the org: an endpoint leaves room for its neighbours.
    if (this.units.of(endpointId) >= this.budget.headroom(orgId)) return undefined;
    const units = 1 + Math.floor(bytes / BYTES_PER_UNIT);
    const giveBack = this.budget.take(orgId, units);
    if (!giveBack) return undefined;
    this.count(endpointId, 1, units);
    return {
      release: () => {
        giveBack();
        this.count(endpointId, -1, -units);
        this.watchers.get(endpointId)?.();
        if (this.total === 0) this.onEmpty?.();
      },
    };
  }

  /** Calls the listener at each release of one of the endpoint's slots. Returns the function that ends this. */
  watch(endpointId: string, listener: () => void): () => void {
    this.watchers.set(endpointId, listener);
    return () => this.watchers.delete(endpointId);
  }

  isWatched(endpointId: string): boolean {
    return this.watchers.has(endpointId);
  }

  async allReleased(): Promise<void> {
    if (this.total > 0) await new Promise<void>((resolve) => (this.onEmpty = resolve));
  }

  private count(endpointId: string, attempts: number, units: number): void {
    this.total += attempts;
    this.open.add(endpointId, attempts);
    this.units.add(endpointId, units);
  }
}
