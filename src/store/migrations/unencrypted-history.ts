// Encrypts what schema versions 1 and 2 stored as it was. Each write applies only to a value that is still as it was
// read, so a batch can be repeated, and loses to an edit or an erasure.
import type { Collection, Db, Filter } from 'mongodb';
import type { AuditEntry } from '../access/audit.js';
import type { Delivery } from '../deliveries/delivery-row.js';
import { SCRIPT_FIELD, withScriptSealed } from '../encryption/encrypted-audit.js';
import type { OrgKeys } from '../encryption/org-keys.js';
import { sealTransformError, type WithTransformError } from '../encryption/transform-errors.js';
import type { EndpointCipher, EndpointRow } from '../endpoints/endpoint-cipher.js';
import type { EventCipher } from '../events/event-cipher.js';
import type { EventRow, StoredEvent } from '../events/event-row.js';
import { inPieces } from '../mongo/in-pieces.js';
import { idBounds, PRIMARY_KEY, setOrUnset } from '../mongo/queries.js';
import { BATCH, STILL_PLAIN, type Position, type Step } from './history-progress.js';

const PIECES_PER_STEP = 4;

const isPlain = (row: EventRow): row is StoredEvent => !row.sealed && !row.erasedAt;

/** Goes through a few megabytes of rows. A piece that `rewrite` has not finished is read again in the next step. */
async function stepThrough<Row extends { _id: string }>(
  rows: Collection<Row>,
  bounds: object,
  afterId: string,
  rewrite: (piece: Row[]) => Promise<boolean>,
): Promise<Step> {
  const filter = { _id: { ...bounds, $gt: afterId } } as Filter<Row>;
  let [count, pieces, lastId] = [0, 0, afterId];
  for await (const piece of inPieces(rows, filter, { sort: { _id: 1 }, limit: BATCH, hint: PRIMARY_KEY })) {
    pieces += 1;
    if (piece.length > 0 && !(await rewrite(piece))) break;
    count += piece.length;
    lastId = piece.at(-1)?._id ?? lastId;
    if (pieces === PIECES_PER_STEP) break;
  }
  return { count, lastId: pieces > 0 ? lastId : undefined };
}

export class UnencryptedHistory {
  constructor(
    private readonly db: Db,
    private readonly orgKeys: OrgKeys,
    private readonly eventCipher: EventCipher,
    private readonly endpointCipher: EndpointCipher,
  ) {}

  endpoints({ afterId = '' }: Position): Promise<Step> {
    const rows = this.db.collection<EndpointRow>('endpoints');
    return stepThrough(rows, {}, afterId, async (piece) => {
      const writes = piece.map(async (row) => {
        const { _id, url, redacted, transform, credentials } = row;
        const plain = {
          ...(!row.sealedUrl && { url }),
          ...(!row.sealedTokenUrl && { redacted }),
          ...(!row.sealedTransform && { transform }),
        };
        const update = setOrUnset(await this.endpointCipher.sealed(row, plain));
        // Every edit seals the credentials anew.
        return { updateOne: { filter: { _id, 'credentials.box': credentials.box }, update } };
      });
      const { matchedCount } = await rows.bulkWrite(await Promise.all(writes), { ordered: false });
      // An edit encrypts only the fields that it changes, so the others must be read again.
      return matchedCount === piece.length;
    });
  }

  events({ until, afterId = '' }: Position): Promise<Step> {
    const rows = this.db.collection<EventRow>('events');
    return stepThrough(rows, idBounds('evt', { until }), afterId, async (piece) => {
      const plain = piece.filter(isPlain);
      const sealed = await this.eventCipher.sealedFields(plain);
      const writes = plain.map((event, index) => ({
        updateOne: {
          filter: { _id: event._id, orgId: event.orgId, ...STILL_PLAIN },
          update: setOrUnset({ ...sealed[index] }),
          hint: PRIMARY_KEY,
        },
      }));
      if (writes.length > 0) await rows.bulkWrite(writes, { ordered: false });
      return true;
    });
  }

  /** Encrypts the scripts in the audit entries that a step of masking has just been through. */
  async audit({ until, afterId = '' }: Position, { lastId }: Step): Promise<void> {
    const rows = this.db.collection<AuditEntry>('audit');
    const filter = {
      _id: { ...idBounds('aud', { until }), $gt: afterId, $lte: lastId },
      'changes.field': SCRIPT_FIELD,
    };
    for await (const entry of rows.find(filter, { hint: PRIMARY_KEY }))
      await rows.updateOne(
        { _id: entry._id },
        { $set: { changes: await withScriptSealed(this.orgKeys, entry) } },
      );
  }

  /** Encrypts the transform errors of the deliveries that a step of masking has just been through. */
  async deliveries({ until, afterId = '' }: Position, { lastId }: Step): Promise<void> {
    const rows = this.db.collection<Delivery>('deliveries');
    const range = { _id: { ...idBounds('dlv', { until }), $gt: afterId, $lte: lastId } };
    const failed = await rows
      .find({ ...range, 'attempts.transformError': { $exists: true } }, { hint: PRIMARY_KEY })
      .project<{ _id: string; orgId: string; errors: string[] }>({
        orgId: 1,
        errors: { $setUnion: '$attempts.transformError' },
      })
      .toArray();
    const writes = failed.flatMap(({ errors, ...delivery }) =>
      errors.map(async (transformError) => {
        const { sealedTransformError } = await sealTransformError<WithTransformError>(
          this.orgKeys,
          delivery,
          { transformError },
        );
        const update = setOrUnset({
          'attempts.$[failed].transformError': undefined,
          'attempts.$[failed].sealedTransformError': sealedTransformError,
        });
        return {
          updateOne: {
            filter: delivery,
            update,
            arrayFilters: [{ 'failed.transformError': transformError }],
          },
        };
      }),
    );
    if (writes.length > 0) await rows.bulkWrite(await Promise.all(writes), { ordered: false });
  }
}
