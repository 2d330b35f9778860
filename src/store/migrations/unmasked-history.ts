// Schema versions 1 and 2 stored the whole paths of URLs in these places. Each method masks a batch of one place.
import type { Collection, Db } from 'mongodb';
import { buildEnvelope, dataOf } from '../../rules/delivery/envelope.js';
import { maskUrl, withMaskedUrls } from '../../rules/network/masked-url.js';
import { groupBy } from '../../support/group-by.js';
import type { AuditEntry, FieldChange } from '../access/audit.js';
import { OPERATOR_ORG } from '../access/orgs.js';
import type { Notice } from '../coordination/notices.js';
import type { Delivery } from '../deliveries/delivery-row.js';
import type { KeptResponse } from '../deliveries/responses.js';
import { headOf, type StoredEvent } from '../events/events.js';
import { byIds, idBounds, PRIMARY_KEY } from '../mongo/queries.js';
import { BATCH, STILL_PLAIN, type Position, type Step } from './history-progress.js';

const IN_ORDER = { sort: { _id: 1 }, limit: BATCH, batchSize: BATCH, hint: PRIMARY_KEY } as const;
const EVENT_TYPES = ['disabled', 'failing', 'recovered'].map((news) => `hookline.endpoint.${news}`);

const stepOver = (rows: { _id: string }[]): Step => ({ count: rows.length, lastId: rows[BATCH - 1]?._id });

function maskedValue(field: string, json: string | undefined): string | undefined {
  return json && JSON.stringify(withMaskedUrls({ [field]: JSON.parse(json) as unknown })[field]);
}

export class UnmaskedHistory {
  private readonly deliveryRows: Collection<Delivery>;

  constructor(private readonly db: Db) {
    this.deliveryRows = db.collection('deliveries');
  }

  async notices({ afterId = '' }: Position): Promise<Step> {
    const rows = this.db.collection<Notice>('notices');
    const notices = await rows.find({ _id: { $gt: afterId } }, IN_ORDER).toArray();
    const writes = notices.map(({ _id, url }) => ({
      updateOne: { filter: { _id }, update: { $set: { url: maskUrl(url) } } },
    }));
    if (writes.length > 0) await rows.bulkWrite(writes);
    return stepOver(notices);
  }

  async operatorEvents({ afterId = '' }: Position): Promise<Step> {
    const rows = this.db.collection<StoredEvent>('events');
    const filter = { orgId: OPERATOR_ORG, type: { $in: EVENT_TYPES }, _id: { $gt: afterId }, ...STILL_PLAIN };
    const events = await rows.find(filter, { ...IN_ORDER, hint: 'byType' }).toArray();
    const writes = events.map((event) => {
      const { _id, orgId, body } = event;
      const data = withMaskedUrls(JSON.parse(dataOf(headOf(event), body)) as object);
      const update = { $set: { body: buildEnvelope(headOf(event), JSON.stringify(data)) } };
      return { updateOne: { filter: { _id, orgId, ...STILL_PLAIN }, update } };
    });
    if (writes.length > 0) await rows.bulkWrite(writes);
    return stepOver(events);
  }

  async audit({ until, afterId = '' }: Position): Promise<Step> {
    const rows = this.db.collection<AuditEntry>('audit');
    // Other changes can be large, as a script or a schema is.
    const changes = { $filter: { input: '$changes', cond: { $in: ['$$this.field', ['url', 'auth']] } } };
    const entries = await rows
      .find(
        { _id: { ...idBounds('aud', { until }), $gt: afterId } },
        { ...IN_ORDER, projection: { changes } },
      )
      .toArray();
    const writes = entries.flatMap(({ _id, changes }) =>
      changes.map(({ field, before, after }) => {
        const masked: FieldChange = {
          field,
          before: maskedValue(field, before),
          after: maskedValue(field, after),
        };
        return {
          updateOne: { filter: { _id, 'changes.field': field }, update: { $set: { 'changes.$': masked } } },
        };
      }),
    );
    if (writes.length > 0) await rows.bulkWrite(writes);
    return stepOver(entries);
  }

  /** `blank` returns those that it has changed. It gets the URLs to which each one's delivery was sent. */
  async responses(
    { until, afterId = '' }: Position,
    blank: (
      responses: KeptResponse[],
      urlsOf: (response: KeptResponse) => string[],
    ) => Promise<KeptResponse[]>,
  ): Promise<Step> {
    const rows = this.db.collection<KeptResponse>('responses');
    const responses = await rows
      .find({ _id: { ...idBounds('dlv', { until }), $gt: afterId } }, IN_ORDER)
      .toArray();
    const deliveryOf = ({ _id, orgId }: KeptResponse) => ({ _id: _id.replace(/ .*/, ''), orgId });
    const deliveries = await this.urlsOfAttempts(byIds(responses.map(deliveryOf)));
    const urls = new Map(deliveries.map(({ _id, urls }) => [_id, urls]));
    const changed = await blank(responses, (response) => urls.get(deliveryOf(response)._id) ?? []);
    const writes = changed.map(({ _id, body }) => ({
      updateOne: { filter: { _id }, update: { $set: { body } } },
    }));
    if (writes.length > 0) await rows.bulkWrite(writes);
    return stepOver(responses);
  }

  async deliveries({ until, afterId = '' }: Position): Promise<Step> {
    const deliveries = await this.urlsOfAttempts({ _id: { ...idBounds('dlv', { until }), $gt: afterId } });
    const unmasked = deliveries.flatMap(({ urls, ...ref }) =>
      urls.filter((url) => url !== maskUrl(url)).map((url) => ({ ...ref, url })),
    );
    const writes = [...groupBy(unmasked, ({ url }) => url)].map(([url, refs]) => ({
      updateMany: {
        filter: byIds(refs),
        update: { $set: { 'attempts.$[sent].url': maskUrl(url) } },
        arrayFilters: [{ 'sent.url': url }],
        hint: PRIMARY_KEY,
      },
    }));
    if (writes.length > 0) await this.deliveryRows.bulkWrite(writes, { ordered: false });
    return stepOver(deliveries);
  }

  private urlsOfAttempts(filter: object) {
    return this.deliveryRows
      .find(filter, IN_ORDER)
      .project<{ _id: string; orgId: string; urls: string[] }>({
        orgId: 1,
        urls: { $setUnion: '$attempts.url' },
      })
      .toArray();
  }
}
