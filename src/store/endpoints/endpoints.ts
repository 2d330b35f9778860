import type { Collection, Db, Filter, FindOptions } from 'mongodb';
import { MAX_ENDPOINTS } from '../../rules/access/org-settings.js';
import type { LaneFacts } from '../../rules/delivery/behind.js';
import type { Pause } from '../../rules/delivery/pause.js';
import { hostOf } from '../../rules/network/host.js';
import { chunksOf } from '../../support/chunks.js';
import type { Keys } from '../access/keys.js';
import { OPERATOR_ORG, type Orgs } from '../access/orgs.js';
import type { Sending } from '../coordination/sending.js';
import type { Keyring, Sealed } from '../keyring.js';
import { inPieces } from '../mongo/in-pieces.js';
import { idBounds, setOrUnset, type PageQuery, type Transaction } from '../mongo/queries.js';
import { sharedLookUp, type LookUp } from '../mongo/shared-look-up.js';
import { hasFieldsToSeal, type EndpointCipher, type EndpointRow } from './endpoint-cipher.js';
import {
  addressOf,
  disabledReasonOf,
  STATUS_FIELDS,
  type Credentials,
  type Endpoint,
  type EndpointStatus,
  type Subscription,
} from './endpoint-row.js';

/** The operator must go on hearing of trouble while everything else is paused. */
function underPause(endpoint: Endpoint, sendingPause: Pause | undefined): Endpoint {
  return sendingPause && endpoint.orgId !== OPERATOR_ORG ? { ...endpoint, sendingPause } : endpoint;
}

const ENDPOINTS_PER_READ = 20;
const STATUS = Object.fromEntries(STATUS_FIELDS.map((name) => [name, 1]));

export class Endpoints {
  private readonly rows: Collection<EndpointRow>;
  /** The row as it is stored, without what `complete` adds. */
  readonly storedRow: LookUp<EndpointRow>;

  constructor(
    db: Db,
    private readonly keyring: Keyring,
    private readonly cipher: EndpointCipher,
    private readonly keys: Keys,
    private readonly orgs: Orgs,
    private readonly sending: Sending,
  ) {
    this.rows = db.collection('endpoints');
    this.storedRow = sharedLookUp(this.rows, '_id');
  }

  seal(id: string, credentials: Credentials): Sealed {
    return this.keyring.seal(JSON.stringify(credentials), id);
  }

  /** Nothing is sent or edited without these. So it also throws for an endpoint whose URL or transform is unreadable. */
  credentialsOf(endpoint: Endpoint): Credentials {
    if (endpoint.isUnreadable) throw new Error(`The URL or transform of ${endpoint._id} cannot be decrypted`);
    return JSON.parse(this.keyring.open(endpoint.credentials, endpoint._id)) as Credentials;
  }

  /** Returns the endpoint as a read would. */
  async insert(endpoint: Endpoint, session: Transaction): Promise<Endpoint> {
    await this.rows.insertOne(
      { ...(await this.cipher.sealed(endpoint, endpoint)), host: hostOf(addressOf(endpoint)) },
      { session },
    );
    return underPause(endpoint, await this.sending.recentPause());
  }

  async get(orgId: string, id: string, session?: Transaction): Promise<Endpoint | undefined> {
    const [endpoint] = await this.read({ _id: id, orgId }, { session });
    return endpoint;
  }

  async idOfUid(orgId: string, uid: string, session?: Transaction): Promise<string | undefined> {
    return (await this.rows.findOne({ orgId, uid }, { projection: { _id: 1 }, hint: 'byUid', session }))?._id;
  }

  async withIds(ids: string[], session?: Transaction): Promise<Endpoint[]> {
    if (ids.length === 0) return [];
    return this.read({ _id: { $in: ids } }, { batchSize: ids.length + 1, session });
  }

  /** Reads only the small fields of each endpoint. */
  statuses(filter: Filter<EndpointRow>, options: FindOptions): Promise<EndpointStatus[]> {
    return this.read(filter, { batchSize: options.limit, ...options, projection: STATUS });
  }

  async statusesOf(ids: string[], session?: Transaction): Promise<EndpointStatus[]> {
    return ids.length === 0
      ? []
      : this.statuses({ _id: { $in: ids } }, { batchSize: ids.length + 1, session });
  }

  /** Newest first. */
  statusesIn(orgId: string, limit: number): Promise<EndpointStatus[]> {
    return this.statuses({ orgId }, { sort: { _id: -1 }, limit });
  }

  /** Each endpoint's id and credentials, read a megabyte at a time. */
  async *credentialsByIds(ids: string[]): AsyncGenerator<[id: string, Credentials]> {
    for await (const piece of inPieces(this.rows, { _id: { $in: ids } }, { limit: ids.length }))
      for (const endpoint of piece) yield [endpoint._id, this.credentialsOf(endpoint)];
  }

  /** Counts no further than the limit. */
  countIn(orgId: string, session: Transaction): Promise<number> {
    return this.rows.countDocuments({ orgId }, { limit: MAX_ENDPOINTS, hint: { orgId: 1, _id: 1 }, session });
  }

  /** What may make each endpoint's deliveries wait, by its id: its three pauses, and being pulled. */
  async reasonsToWait(ids: string[]): Promise<Map<string, Pick<LaneFacts, 'pauses' | 'pull'>>> {
    const endpoints = await this.statusesOf(ids);
    return new Map(
      endpoints.map(({ _id, pause, orgPause, sendingPause, pull }) => [
        _id,
        { pauses: [pause, orgPause, sendingPause], pull },
      ]),
    );
  }

  /** In the order of the ids, and a few at a time, so a reader that stops early has not loaded the rest. */
  async *each(ids: string[]): AsyncGenerator<Endpoint> {
    for (const chunk of chunksOf(ids, ENDPOINTS_PER_READ))
      yield* (await this.withIds(chunk)).sort((a, b) => chunk.indexOf(a._id) - chunk.indexOf(b._id));
  }

  async existing(ids: string[]): Promise<Set<string>> {
    return new Set(ids.length === 0 ? [] : await this.rows.distinct('_id', { _id: { $in: ids } }));
  }

  list(orgId: string, page: PageQuery): AsyncIterable<Endpoint> {
    return this.readInPieces({ orgId, _id: idBounds('wh', page) }, { sort: { _id: -1 }, limit: page.limit });
  }

  /** The endpoints that are stored as active. A key's lapse may have disabled some since. */
  async activeIn(orgIds: string[], limit: number): Promise<Endpoint[]> {
    if (orgIds.length === 0) return [];
    return this.read(
      { orgId: { $in: orgIds }, status: 'active' },
      { limit, batchSize: limit, hint: 'activeByOrg' },
    );
  }

  async activeStatusesIn(orgId: string, now: Date, session: Transaction): Promise<EndpointStatus[]> {
    const stored = await this.statuses(
      { orgId, status: 'active' },
      { limit: MAX_ENDPOINTS, hint: 'activeByOrg', session },
    );
    return stored.filter((endpoint) => !disabledReasonOf(endpoint, now));
  }

  /** Of the org's endpoints with a stored status, or of all. */
  subscriptionsIn(orgId: string, status?: 'active'): Promise<Subscription[]> {
    return this.rows
      .find(
        { orgId, status },
        {
          limit: MAX_ENDPOINTS,
          batchSize: MAX_ENDPOINTS,
          hint: status ? 'activeByOrg' : { orgId: 1, _id: 1 },
        },
      )
      .project<Subscription>({ eventTypes: 1, channels: 1, filter: 1 })
      .toArray();
  }

  /** A field that is undefined is removed. */
  async updateAll(
    endpoints: Pick<Endpoint, '_id' | 'orgId'>[],
    change: Partial<Endpoint>,
    session: Transaction,
  ): Promise<void> {
    if (endpoints.length === 0) return;
    const address = change.destinationUrl ?? change.url;
    const fields = address === undefined ? change : { ...change, host: hostOf(address) };
    const update = (ids: string[], stored: Partial<EndpointRow>) =>
      this.rows.updateMany({ _id: { $in: ids } }, setOrUnset(stored), { session });
    if (hasFieldsToSeal(fields))
      for (const endpoint of endpoints)
        await update([endpoint._id], await this.cipher.sealed(endpoint, fields));
    else
      await update(
        endpoints.map(({ _id }) => _id),
        fields,
      );
  }

  async noteScheduled(ids: string[]): Promise<void> {
    if (ids.length > 0)
      await this.rows.updateMany({ _id: { $in: ids } }, { $set: { hasHadScheduled: true } });
  }

  async copyFromOrg(
    orgId: string,
    copies: Pick<Endpoint, 'orgPause' | 'orgSettings'>,
    session: Transaction,
  ): Promise<void> {
    await this.rows.updateMany({ orgId, status: 'active' }, setOrUnset(copies), {
      hint: 'activeByOrg',
      session,
    });
  }

  async remove(id: string, session: Transaction): Promise<void> {
    await this.rows.deleteOne({ _id: id }, { session });
  }

  private async read(filter: Filter<EndpointRow>, options: FindOptions): Promise<Endpoint[]> {
    return this.cipher.open(await this.complete(this.rows.find(filter, options).toArray()));
  }

  private async *readInPieces(filter: Filter<EndpointRow>, options: FindOptions & { limit: number }) {
    for await (const piece of inPieces(this.rows, filter, options))
      // One at a time, since a small row can hold a long script.
      for (const row of await this.complete(piece)) yield* await this.cipher.open([row]);
  }

  /** Adds what is stored elsewhere: a key's lapse, the pause of all sending, and a disabled endpoint's org's pause and settings. */
  private async complete(rows: EndpointRow[] | Promise<EndpointRow[]>): Promise<EndpointRow[]> {
    const [endpoints, lapsing, sendingPause] = await Promise.all([
      rows,
      this.keys.lapsing(),
      this.sending.recentPause(),
    ]);
    const disabled = endpoints.filter(({ status }) => status === 'disabled');
    await Promise.all(
      disabled.map(async (each) => {
        const org = await this.orgs.get(each.orgId);
        Object.assign(each, { orgPause: org?.pause, orgSettings: org?.settings });
      }),
    );
    return endpoints.map((endpoint) => {
      const key = lapsing.find(({ _id }) => _id === endpoint.keyId);
      const hasLapsed = key && key.lapses > (endpoint.keyLapses ?? 0);
      return underPause(hasLapsed ? { ...endpoint, keyLapse: key.lapse } : endpoint, sendingPause);
    });
  }
}
