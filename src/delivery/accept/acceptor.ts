import { Batcher } from '../../concurrency/batcher.js';
import { FairBudget } from '../../concurrency/fair-budget.js';
import { Refusal } from '../../rules/errors.js';
import { groupBy } from '../../rules/group-by.js';
import { isDuplicateKey } from '../../store/errors.js';
import type { Context } from '../context.js';
import type { Dispatcher } from '../dispatcher.js';
import { commit } from './commit.js';
import type { Emit, EmitResult } from './emit.js';
import { route } from './route.js';

const OVERHEAD_BYTES = 2048;
const GROUP_BYTES = 3 * 2 ** 20;

/** A call with more events than this queues apart from the small ones. */
const SMALL_CALL = 10;

const MAX_LOST_RACES = 20;

const weigh = (emit: Emit) => emit.dataJson.length + OVERHEAD_BYTES;

/** Stores emitted events in groups. */
export class Acceptor {
  private readonly budget: FairBudget;
  // Two queues, so that a single event never waits for the transaction of somebody's bulk import.
  private readonly small = this.newQueue();
  private readonly bulk = this.newQueue();

  /** Without a dispatcher, as in a process that is not a worker, every delivery is left to its endpoint's job. */
  constructor(
    private readonly context: Context,
    private readonly dispatcher: Dispatcher | undefined,
  ) {
    this.budget = new FairBudget(context.tuning.queueBytes);
  }

  /** One result for each emit, once it is durable or refused. Throws `overloaded` if they cannot all be queued. */
  async accept(emits: Emit[]): Promise<EmitResult[]> {
    const shares = [...groupBy(emits, (emit) => emit.orgId)].map(([orgId, ofOrg]) =>
      this.budget.take(
        orgId,
        ofOrg.reduce((sum, emit) => sum + weigh(emit), 0),
      ),
    );
    try {
      if (shares.includes(undefined))
        throw new Refusal('overloaded', 'Too many events are waiting to be stored');
      const queue = emits.length > SMALL_CALL ? this.bulk : this.small;
      return await Promise.all(emits.map((emit) => queue.add(emit)));
    } finally {
      for (const giveBack of shares) giveBack?.();
    }
  }

  async idle(): Promise<void> {
    await Promise.all([this.small.idle(), this.bulk.idle()]);
  }

  private newQueue(): Batcher<Emit, EmitResult> {
    return new Batcher((group) => this.store(group), {
      maxWeight: GROUP_BYTES,
      weigh,
      ownerOf: (emit) => emit.orgId,
    });
  }

  private async store(group: Emit[]): Promise<EmitResult[]> {
    const settled = new Map<Emit, EmitResult>();
    let lostRaces = 0;
    for (let rest = group; rest.length > 0; rest = rest.filter((emit) => !settled.has(emit))) {
      try {
        await commit(this.context, this.dispatcher, await route(this.context, rest, settled), settled);
      } catch (error) {
        // Another process stored one of the idempotency keys first, and the next read finds its event.
        if (isDuplicateKey(error) && ++lostRaces < MAX_LOST_RACES) continue;
        const failure = isDuplicateKey(error)
          ? new Refusal('overloaded', 'Too many emits are racing')
          : (error as Error);
        for (const emit of rest) if (!settled.has(emit)) settled.set(emit, failure);
      }
    }
    return group.flatMap((emit) => settled.get(emit) ?? []);
  }
}
