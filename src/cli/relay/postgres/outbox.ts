import { MAX_DATA_BYTES } from '../../../rules/delivery/envelope.js';
import { sleep } from '../../../support/concurrency/waiting.js';
import { OUTBOX_WORDS, lacksKey, type Outbox } from '../outbox.js';
import type { ReadLimits, Row, SetAsideRow, WrongRow } from '../source.js';
import { PostgresPool, type Query } from './pool.js';
import { initPostgres } from './schema.js';
import { tablesIn, usableTables, type Tables } from './tables.js';
import { readPostgresUri } from './uri.js';

const LOOK_EVERY_MS = 100;
const PAGE_ROWS = 1000;

// Hops through the index from org to org, where `distinct` would read every row.
const waitingOrgs = ({ outbox }: Tables) => `
  with recursive orgs (org) as (
    select min(org_id) from ${outbox} where set_aside_at is null
    union all
    select (select min(org_id) from ${outbox} where set_aside_at is null and org_id > org)
    from orgs where org is not null
  )
  select org from orgs where org is not null`;

// Given `org_id = org`, the planner may walk the primary key, through all the rows of an org that is held back.
// Data that is too large is cut to a length that is still too large. Times come as ISO 8601, whatever the DateStyle.
// Where an older table lacks `ordering_key`, the name resolves to the outer NULL. So each read decides for itself, and
// no key is lost just after --init has added the column.
const firstRows = ({ outbox }: Tables) => `
  select id, org_id as "orgId", type, left(data::text, ${MAX_DATA_BYTES + 1}) as data,
    idempotency_key as "idempotencyKey", to_json("timestamp") as "timestamp", to_json(deliver_at) as "deliverAt",
    channels, tags, hookline_key as "orderingKey", created_at is null as "isUndated"
  from (
    select head.*, sum(bytes) over (order by id) - bytes as bytes_before
    from (select null as ordering_key) as absent, unnest($1::text[]) as org, lateral (
      select *, ordering_key::text as hookline_key, octet_length(data::text) as bytes from ${outbox}
      where set_aside_at is null and org_id between org and org
      order by org_id, id limit $2
    ) as head
  ) as heads
  where bytes_before < $3
  order by id`;

const takeLease = ({ lease }: Tables) => `
  insert into ${lease} as lease values ('relay', $1, now() + $2 * interval '1 millisecond')
  on conflict (name) do update set holder = excluded.holder, expires_at = excluded.expires_at
  where lease.holder = excluded.holder or lease.expires_at <= now()`;

const idsOf = (rows: Row[]) => rows.map(({ id }) => id);

export class PostgresOutbox implements Outbox {
  readonly words = OUTBOX_WORDS;
  private readonly pool: PostgresPool;
  private readonly query: Query;
  private readonly schema: string | undefined;
  private tables: Tables;

  constructor(uri: string) {
    const { hosts, schema } = readPostgresUri(uri);
    this.pool = new PostgresPool(hosts);
    this.query = this.pool.query;
    this.schema = schema;
    this.tables = tablesIn(schema);
  }

  async init(grant: string[] = []) {
    return { writers: await initPostgres(this.pool, this.schema, grant) };
  }

  async lease(holder: string, milliseconds: number): Promise<boolean> {
    return (await this.query(takeLease(this.tables), holder, milliseconds)).rowCount === 1;
  }

  /** A look at an empty outbox is one probe of an index. NOTIFY would have every writer's commit queue for one lock. */
  async watch(sweep: () => Promise<void>, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await sweep();
      await sleep(LOOK_EVERY_MS, signal);
    }
  }

  async waitingOrgs(): Promise<string[]> {
    return (await this.query<{ org: string }>(waitingOrgs(this.tables))).rows.map(({ org }) => org);
  }

  async read(orgs: string[], limits: ReadLimits): Promise<Row[]> {
    const rowsEach = Math.ceil(limits.rows / orgs.length);
    const found = await this.query<{ id: string; orgId: string; isUndated: boolean }>(
      firstRows(this.tables),
      orgs,
      rowsEach,
      limits.bytes,
    );
    const rows: Row[] = [];
    // An insert that gives NULL goes round the column's default.
    const incomplete: Row[] = [];
    for (const { id, isUndated, ...fields } of found.rows) {
      const row = { id, label: id, org: fields.orgId, fields };
      (isUndated || lacksKey(row) ? incomplete : rows).push(row);
    }
    if (incomplete.length === 0) return rows;
    await this.query(
      `update ${this.tables.outbox} set created_at = coalesce(created_at, now()),
         idempotency_key = coalesce(nullif(idempotency_key, ''), gen_random_uuid()::text)
       where id = any($1)`,
      idsOf(incomplete),
    );
    return this.read(orgs, limits);
  }

  async first() {
    await this.findTables();
    const { rows } = await this.query<{ label: string; writtenAt: Date | null }>(
      `select id as label, created_at as "writtenAt" from ${this.tables.outbox} where set_aside_at is null order by id limit 1`,
    );
    return rows[0];
  }

  async countSetAside(): Promise<number> {
    const { rows } = await this.query<{ count: string }>(
      `select count(*) from ${this.tables.outbox} where set_aside_at is not null`,
    );
    return Number(rows[0]?.count);
  }

  async delete(rows: Row[]): Promise<void> {
    // The key tells a row from a later one with the same id, as after a restart of the sequence.
    await this.query(
      `delete from ${this.tables.outbox} where id = any($1) and idempotency_key = any($2)`,
      idsOf(rows),
      rows.map(({ fields }) => fields.idempotencyKey),
    );
  }

  async setAside(rows: WrongRow[]): Promise<void> {
    await this.query(
      `update ${this.tables.outbox} set set_aside_at = now(), set_aside_reason = reason
       from unnest($1::bigint[], $2::text[]) as wrong (wrong_id, reason) where id = wrong_id`,
      rows.map(({ row }) => row.id),
      // A reason may quote a name from the data, and PostgreSQL's text cannot hold a NUL.
      rows.map(({ reason }) => reason.replaceAll('\0', '\\u0000')),
    );
  }

  async *listSetAside(): AsyncGenerator<SetAsideRow> {
    await this.findTables();
    let page: SetAsideRow[] = [];
    do {
      ({ rows: page } = await this.query<SetAsideRow>(
        `select id, org_id as "orgId", set_aside_at as "setAsideAt", set_aside_reason as reason from ${this.tables.outbox}
         where set_aside_at is not null and ($1::bigint is null or id > $1) order by id limit ${PAGE_ROWS}`,
        page.at(-1)?.id,
      ));
      yield* page;
    } while (page.length === PAGE_ROWS);
  }

  async requeue(labels: string[] | 'all'): Promise<number> {
    await this.findTables();
    const { rowCount } = await this.query(
      `update ${this.tables.outbox} set set_aside_at = null, set_aside_reason = null
       where set_aside_at is not null and ($1::text[] is null or id::text = any($1))`,
      labels === 'all' ? null : labels,
    );
    return rowCount ?? 0;
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async findTables(): Promise<void> {
    this.tables = await usableTables(this.query, this.schema);
  }
}
