import { LRUCache } from 'lru-cache';
import { Tally } from '../concurrency/tally.js';
import { invalid, Refusal } from '../rules/errors.js';
import { SECOND } from '../rules/time.js';
import { Schema } from '../schemas/tasks.js';
import type { Uses } from '../context.js';
import { OPERATOR_ORG } from '../store/orgs.js';
import type { Emit } from './emit.js';

/** After this many events that were too costly to check, a call's other events are not tried. */
const MAX_COSTLY_OF_ORG_AND_TYPE = 3;
const MAX_COSTLY_OF_CALL = 10;

/** A check that has not begun by then is not begun, so that the caller hears before its own deadline. */
const MAX_WAIT_MS = 20 * SECOND;

/** What one call's checks have cost so far. */
class CallAllowance {
  private readonly deadline = performance.now() + MAX_WAIT_MS;
  private readonly costlyByKind = new Tally();
  private costly = 0;

  covers({ orgId, type }: Emit): boolean {
    return (
      this.costly < MAX_COSTLY_OF_CALL &&
      this.costlyByKind.of(`${orgId} ${type}`) < MAX_COSTLY_OF_ORG_AND_TYPE &&
      performance.now() < this.deadline
    );
  }

  countCostly({ orgId, type }: Emit): void {
    this.costly += 1;
    this.costlyByKind.add(`${orgId} ${type}`, 1);
  }
}

/** Checks emits against the schemas of their types, in the thread pool. */
export class SchemaChecks {
  // A read may find a later schema than the revision's. That is right too, since the change then came
  // while the emit was under way.
  private readonly byRevision = new LRUCache<string, { schema?: Schema }, string>({
    max: 10_000,
    maxSize: 32 * 2 ** 20,
    ignoreFetchAbort: true,
    fetchMethod: async (_revision, _stale, { context: type, options }) => {
      const text = (await this.context.store.eventTypes.get(type))?.schema;
      options.size = text?.length ?? 1;
      return { schema: text === undefined ? undefined : new Schema(text) };
    },
  });

  constructor(private readonly context: Uses<'store' | 'pool'>) {}

  /** For each of the emits' types that has a schema, its revision. */
  revisionsFor(emits: Emit[]): Promise<Map<string, string>> {
    return this.context.store.eventTypes.schemaRevisions([...new Set(emits.map(({ type }) => type))]);
  }

  /** For each emit of one call, why it cannot be stored, if there is a reason. */
  objectionsTo(emits: Emit[], revisions: Map<string, string>): Promise<(Error | undefined)[]> {
    const allowance = new CallAllowance();
    return Promise.all(
      emits.map(async (emit) => {
        // No entry of the catalog may keep the operator from hearing of trouble.
        const revision = emit.orgId === OPERATOR_ORG ? undefined : revisions.get(emit.type);
        return revision === undefined ? undefined : this.objectionTo(emit, revision, allowance);
      }),
    );
  }

  private async objectionTo(
    emit: Emit,
    revision: string,
    allowance: CallAllowance,
  ): Promise<Error | undefined> {
    const { orgId, type, dataJson } = emit;
    try {
      const { schema } = await this.byRevision.forceFetch(revision, { context: type });
      const verdict = await schema?.check(this.context.pool, orgId, dataJson, () => allowance.covers(emit));
      if (verdict === 'skipped') {
        return new Refusal(
          'overloaded',
          'The event was not checked, since the checks before it took too long',
        );
      }
      if (verdict?.isCostly) allowance.countCostly(emit);
      const violation = verdict?.violation;
      return (
        violation && invalid(`data_json${violation.path}`, `${violation.message}, by the schema of ${type}`)
      );
    } catch (error) {
      return error as Error;
    }
  }
}
