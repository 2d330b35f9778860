import { Batcher } from '../concurrency/batcher.js';
import { FairBudget } from '../concurrency/fair-budget.js';
import { pause } from '../concurrency/waiting.js';
import { Refusal } from '../rules/errors.js';
import { groupBy } from '../rules/group-by.js';
import { isDuplicateKey } from '../store/errors.js';
import type { Context } from '../context.js';
import type { Dispatcher } from '../delivery/dispatcher.js';
import { commit } from './commit.js';
import type { Emit, EmitResult, Held, QueuedEmit, Settled } from './emit.js';
import { route } from './route.js';
import { CallAllowance, SchemaChecks } from './schema-checks.js';

const OVERHEAD_BYTES = 2048;
const GROUP_BYTES = 3 * 2 ** 20;

/** A call with more events than this queues apart from the small ones. */
const SMALL_CALL = 10;

const MAX_LOST_RACES = 20;
const RACE_PAUSE_MS = 10;

type Queue = Batcher<QueuedEmit, EmitResult | Held | 'ordered'>;

const weigh = (emit: Emit) => emit.dataJson.length + OVERHEAD_BYTES;
const isHeld = (result: EmitResult | Held): result is Held => 'schemaRevision' in result;

/** Stores emitted events in groups. */
export class Acceptor {
  private readonly budget: FairBudget;
  private readonly schemaChecks: SchemaChecks;
  private readonly calls = new Set<Promise<unknown>>();
  // Two queues, so that a single event never waits for the transaction of somebody's bulk import.
  private readonly small = this.newQueue();
  private readonly bulk = this.newQueue();
  // A third, since processes conflict over an ordered endpoint and its whole group then tries again.
  private readonly ordered = this.newQueue(true);

  /** Without a dispatcher, as in a process that is not a worker, every delivery is left to its endpoint's job. */
  constructor(
    private readonly context: Context,
    private readonly dispatcher: Dispatcher | undefined,
  ) {
    this.budget = new FairBudget(context.tuning.queueBytes);
    this.schemaChecks = new SchemaChecks(context);
  }

  /** One result for each emit, once it is durable or refused. Throws `overloaded` if they cannot all be queued. */
  async accept(emits: Emit[]): Promise<EmitResult[]> {
    const byOrg = groupBy(emits, (emit) => emit.orgId);
    const shares = [...byOrg].map(([orgId, ofOrg]) =>
      this.budget.take(
        orgId,
        ofOrg.reduce((sum, emit) => sum + weigh(emit), 0),
      ),
    );
    try {
      if (shares.includes(undefined))
        throw new Refusal('overloaded', 'Too many events are waiting to be stored');
      const queue = emits.length > SMALL_CALL ? this.bulk : this.small;
      const allowance = new CallAllowance();
      const call = Promise.all(
        [...byOrg].map(
          async ([orgId, ofOrg]) => [orgId, await this.acceptInOrder(ofOrg, queue, allowance)] as const,
        ),
      );
      this.calls.add(call);
      const results = new Map(await call.finally(() => this.calls.delete(call)));
      return emits.flatMap((emit) => results.get(emit.orgId)?.shift() ?? []);
    } finally {
      for (const giveBack of shares) giveBack?.();
    }
  }

  async idle(): Promise<void> {
    while (this.calls.size > 0) await Promise.allSettled(this.calls);
  }

  /**
   * Takes one org's emits of a call. Those that need a schema check leave their group, so that it does not wait,
   * and queue again together once all the checks are done.
   */
  private async acceptInOrder(emits: Emit[], queue: Queue, allowance: CallAllowance): Promise<EmitResult[]> {
    const sequence = { isHeld: false };
    const queued = emits.map((emit): QueuedEmit => ({ ...emit, sequence }));
    const firstResults = await Promise.all(queued.map((emit) => this.enqueue(emit, queue)));
    const checks = queued.map(async (emit, index) => {
      const result = firstResults[index] as EmitResult | Held;
      if (!isHeld(result)) return result;
      const revision = result.schemaRevision;
      const objection =
        revision === undefined ? undefined : await this.schemaChecks.objectionTo(emit, revision, allowance);
      // Even a refused emit goes back, since its idempotency key may have been taken meanwhile.
      return { ...emit, checked: { objection } };
    });
    const results = (await Promise.all(checks)).map(async (item) =>
      'checked' in item ? ((await this.enqueue(item, queue)) as EmitResult) : item,
    );
    return Promise.all(results);
  }

  private async enqueue(emit: QueuedEmit, queue: Queue): Promise<EmitResult | Held> {
    const result = await queue.add(emit);
    return result === 'ordered' ? this.enqueue(emit, this.ordered) : result;
  }

  private newQueue(takesOrdered = false): Queue {
    const options = { maxWeight: GROUP_BYTES, weigh, ownerOf: (emit: Emit) => emit.orgId };
    return new Batcher((group: QueuedEmit[]) => this.store(group, takesOrdered), options);
  }

  private async store(group: QueuedEmit[], takesOrdered: boolean) {
    const settled: Settled = new Map();
    let lostRaces = 0;
    for (let rest = group; rest.length > 0; rest = rest.filter((emit) => !settled.has(emit))) {
      try {
        await commit(
          this.context,
          this.dispatcher,
          await route(this.context, rest, settled, takesOrdered),
          settled,
        );
      } catch (error) {
        const unsettled = rest.filter((emit) => !settled.has(emit));
        if (!isDuplicateKey(error)) {
          for (const emit of unsettled) settled.set(emit, error as Error);
        } else if (++lostRaces < MAX_LOST_RACES) {
          // Another process stored one of the idempotency keys first. A read finds it once a majority has it.
          await pause(lostRaces * RACE_PAUSE_MS);
        } else {
          const keyed = unsettled.filter((emit) => emit.idempotencyKey !== undefined);
          const refusal = new Refusal('overloaded', 'Too many emits are racing for their idempotency keys');
          for (const emit of keyed.length > 0 ? keyed : unsettled) settled.set(emit, refusal);
        }
      }
    }
    return group.flatMap((emit) => settled.get(emit) ?? []);
  }
}
