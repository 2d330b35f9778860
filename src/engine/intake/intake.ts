import type { Uses } from '../../context.js';
import { Refusal } from '../../rules/errors.js';
import type { StoredEvent } from '../../store/events/events.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import { FairBudget } from '../../support/concurrency/fair-budget.js';
import type { Headroom } from '../../support/concurrency/headroom.js';
import { groupBy } from '../../support/group-by.js';
import type { ChartCounts } from '../attempts/chart-counts.js';
import { orderedIn, problemWithData, type Emit, type EmitResult, type Routed } from './emit.js';
import { inOrder } from './in-order.js';
import { OrgGates } from './org-gates.js';
import { answerRepeats } from './repeats.js';
import { Router } from './route.js';
import { SchemaChecks, type Check, type Schemas } from './schema-checks.js';
import { Sequence } from './sequence.js';
import { atOnce, storeGroup, type StoringParts, type Writer } from './store-group.js';

const OVERHEAD_BYTES = 2048;
export const GROUP_BYTES = 2 ** 20;

/** A call that weighs more than this, as about ten events of 1 kB do, queues apart from the small calls. */
export const SMALL_CALL_BYTES = 32 * 1024;

interface Queued {
  emit: Emit;
  sequence?: Sequence;
  /** Absent until the emit has been checked against its type's schema. */
  check?: Check;
}

/** What became of an emit in its group. */
type Placement =
  | { kind: 'stored'; event: StoredEvent }
  | { kind: 'refused'; error: Error }
  | { kind: 'needsCheck'; schemas: Schemas }
  /** It must keep order, or its org is wide or has `emitsPerSecond`. */
  | { kind: 'goesApart'; routed?: Routed }
  /** Its key is taken, its schema objects, an earlier emit blocks it or its org emits too fast. It may still be a repeat. */
  | { kind: 'notStored'; reason?: Error };

const placementOf = (event: StoredEvent | undefined): Placement =>
  event ? { kind: 'stored', event } : { kind: 'notStored' };

const isOverloaded = (error: Error) => error instanceof Refusal && error.code === 'overloaded';

const isBlocked = ({ emit, sequence }: Queued) => sequence?.blocks(emit) ?? false;

const weigh = ({ dataJson }: Emit) => dataJson.length + OVERHEAD_BYTES;
const weightOf = (emits: Emit[]) => emits.reduce((sum, emit) => sum + weigh(emit), 0);

function grouping<Item extends { emit: Emit }>(rowsOf: (item: Item) => number = () => 0) {
  return {
    maxWeight: GROUP_BYTES,
    weigh: (item: Item) => weigh(item.emit) + rowsOf(item) * OVERHEAD_BYTES,
    ownerOf: ({ emit }: Item) => emit.orgId,
  };
}

/** Validates, routes and stores emitted events in groups, whoever brings them. */
export class Intake {
  private readonly budget: FairBudget;
  private readonly schemaChecks: SchemaChecks;
  private readonly router: Router;
  private readonly gates: OrgGates;
  private readonly calls = new Set<Promise<unknown>>();
  // Two queues, so that a single event never waits for the insert of somebody's bulk import.
  private readonly small = new Batcher((group: Queued[]) => {
    const storing = this.routeAndStore(group);
    return weightOf(group.map(({ emit }) => emit)) > SMALL_CALL_BYTES
      ? storing
      : this.parts.headroom.watch(storing);
  }, grouping());
  private readonly bulk = new Batcher((group: Queued[]) => this.routeAndStore(group), grouping());
  // Transactions for an ordered endpoint can conflict and start again, so they have a queue that delays no other event.
  private readonly ordered = this.queueApart((routed) => inOrder(this.context, routed));
  // An event of a wide org can have a thousand deliveries.
  private readonly apart = this.queueApart(() => atOnce(this.context));
  private readonly repeats = new Batcher((emits: Emit[]) => answerRepeats(this.context, emits), {
    maxWeight: 1000,
  });

  constructor(
    private readonly context: Uses<
      'store' | 'waker' | 'pool' | 'clock' | 'policy' | 'tuning' | 'newId' | 'processId' | 'log'
    >,
    private readonly parts: StoringParts & { headroom: Headroom; charts: ChartCounts },
  ) {
    this.budget = new FairBudget(context.tuning.queueBytes);
    this.schemaChecks = new SchemaChecks(context);
    this.router = new Router(context);
    this.gates = new OrgGates(context, this.router);
  }

  /** One result for each emit, once it is durable or refused. Throws `overloaded` if they cannot all be queued. */
  async accept(emits: Emit[], { keepOrder = false } = {}): Promise<EmitResult[]> {
    const problems = emits.map(problemWithData);
    const valid = emits.filter((_, index) => !problems[index]);
    const byOrg = [...groupBy(valid, (emit) => emit.orgId)];
    const shares = byOrg.map(([orgId, ofOrg]) => this.budget.take(orgId, weightOf(ofOrg)));
    try {
      if (shares.includes(undefined))
        throw new Refusal('overloaded', 'Too many events are waiting to be stored');
      const call = this.checkAndStore(valid, keepOrder ? new Sequence(valid) : undefined);
      this.calls.add(call);
      const results = (await call.finally(() => this.calls.delete(call))).values();
      return problems.map((problem) => problem ?? (results.next().value as EmitResult));
    } finally {
      for (const free of shares) free?.();
    }
  }

  async idle(): Promise<void> {
    while (this.calls.size > 0) await Promise.allSettled(this.calls);
  }

  private async checkAndStore(emits: Emit[], sequence: Sequence | undefined): Promise<EmitResult[]> {
    // A single emit learns in its group whether its type has a schema, which saves a read. A batch is checked first, so
    // that it stays in order.
    const checks =
      emits.length === 1
        ? []
        : await this.schemaChecks.check(emits, await this.schemaChecks.schemasOf(emits));
    const queue = weightOf(emits) > SMALL_CALL_BYTES ? this.bulk : this.small;
    return Promise.all(
      emits.map((emit, index) => {
        const check = checks[index];
        if (check?.objection) sequence?.noteFailure(emit, check.objection);
        return this.store({ emit, check, sequence }, queue).catch((error: unknown) => {
          sequence?.noteFailure(emit, error);
          return error as Error;
        });
      }),
    );
  }

  private queueApart(writerFor: (routed: Routed[]) => Writer) {
    return new Batcher<Routed & Queued, StoredEvent | undefined>(
      async (group) => {
        const routed = group.filter((each) => !isBlocked(each));
        const stored = await storeGroup(this.context, this.parts, routed, writerFor(routed));
        return group.map(({ emit }) => stored.get(emit));
      },
      grouping(({ endpoints }) => Math.max(endpoints.length - 1, 0)),
    );
  }

  private async storeApart({ emit, sequence }: Queued, known: Routed | undefined): Promise<Placement> {
    const routed = await this.gates.pass({ emit, routed: known });
    if (routed instanceof Error) {
      sequence?.noteFailure(emit, routed);
      return isOverloaded(routed)
        ? { kind: 'notStored', reason: routed }
        : { kind: 'refused', error: routed };
    }
    return placementOf(
      await (orderedIn(routed).length > 0 ? this.ordered : this.apart).add({ ...routed, sequence }),
    );
  }

  private async store(queued: Queued, queue: Batcher<Queued, Placement>): Promise<EmitResult> {
    const { emit, check } = queued;
    let placement = await queue.add(queued);
    if (placement.kind === 'needsCheck')
      return this.store(
        { emit, check: (await this.schemaChecks.check([emit], placement.schemas))[0] },
        queue,
      );
    if (placement.kind === 'goesApart') placement = await this.storeApart(queued, placement.routed);
    if (placement.kind === 'refused') return placement.error;
    if (placement.kind === 'stored') {
      this.parts.charts.emits.add(placement.event);
      return { event: placement.event, duplicate: false, warning: check?.warning };
    }
    // A repeat gets its first answer, even if the schema has changed since.
    const answer = emit.idempotencyKey === undefined ? undefined : await this.repeats.add(emit);
    if (answer && 'event' in answer) return { ...answer, warning: check?.warning };
    const reason = isBlocked(queued)
      ? 'An earlier event of the batch has failed'
      : 'The idempotency key is in use';
    const own = placement.kind === 'notStored' ? placement.reason : undefined;
    return answer ?? check?.objection ?? own ?? new Refusal('overloaded', `${reason}; try again`);
  }

  /** Routes the emits. An org whose key cannot be unwrapped fails here, and so does not fail the whole group's insert. */
  private async withKeys<Route>(group: Queued[], route: (emit: Emit) => Route | Error) {
    const routes = group.map(({ emit }) => route(emit));
    const emits = group.map(({ emit }) => emit);
    const keys = await this.context.store.orgKeys.forSealing(
      emits.filter((_, index) => !(routes[index] instanceof Error)),
    );
    return emits.map(({ orgId }, index) => {
      const key = keys.get(orgId);
      return key instanceof Error ? key : (routes[index] as Route | Error);
    });
  }

  private async routeAndStore(group: Queued[]): Promise<Placement[]> {
    const [route, schemas] = await Promise.all([
      this.router.read(group.map(({ emit }) => emit)),
      this.schemaChecks.schemasOf(group.flatMap(({ emit, check }) => (check ? [] : emit))),
    ]);
    const placements = new Map<Emit, Placement>();
    const plain: Routed[] = [];
    const unblocked = group.filter((each) => !isBlocked(each));
    for (const [index, routed] of (await this.withKeys(unblocked, route)).entries()) {
      const { emit, check } = unblocked[index] as Queued;
      if (routed instanceof Error) placements.set(emit, { kind: 'refused', error: routed });
      else if (!check && schemas.has(emit.type)) placements.set(emit, { kind: 'needsCheck', schemas });
      else if (check?.objection) continue;
      else if (routed === 'wide') placements.set(emit, { kind: 'goesApart' });
      else if (routed.orgSettings?.emitsPerSecond ?? orderedIn(routed).length > 0)
        placements.set(emit, { kind: 'goesApart', routed });
      else plain.push(routed);
    }
    const stored = await storeGroup(this.context, this.parts, plain, atOnce(this.context));
    return group.map(({ emit }) => placements.get(emit) ?? placementOf(stored.get(emit)));
  }
}
