import pg from 'pg';
import { pause } from '../concurrency/waiting.js';
import { MAX_DATA_BYTES } from '../rules/envelope.js';
import { CONNECT_TIMEOUT_MS, lacksKey, LEASE, notInitialized, OUTBOX, QUERY_TIMEOUT_MS } from './outbox.js';
import type { Outbox, ReadLimits, Row, SetAsideRow, WrongRow } from './outbox.js';
import { POSTGRES_SCHEMA } from './postgres-schema.js';

const UNDEFINED_TABLE = '42P01';
const LISTENER_PING_MS = 30_000;
const PAGE_ROWS = 1000;

// Hops through the index from org to org, where `distinct` would read every row.
const WAITING_ORGS = `
  with recursive orgs (org) as (
    select min(org_id) from ${OUTBOX} where set_aside_at is null
    union all
    select (select min(org_id) from ${OUTBOX} where set_aside_at is null and org_id > org)
    from orgs where org is not null
  )
  select org from orgs where org is not null`;

// Given `org_id = org`, the planner may walk the primary key, through all the rows of an org that is held back.
// Data that is too large is cut to a length that is still too large. Times come as ISO 8601, whatever the DateStyle.
const FIRST_ROWS = `
  select id, org_id as "orgId", type, left(data::text, ${MAX_DATA_BYTES + 1}) as data,
    idempotency_key as "idempotencyKey", to_json("timestamp") as "timestamp", to_json(deliver_at) as "deliverAt",
    channels, tags
  from (
    select head.*, sum(bytes) over (order by id) - bytes as bytes_before
    from unnest($1::text[]) as org, lateral (
      select *, octet_length(data::text) as bytes from ${OUTBOX}
      where set_aside_at is null and org_id between org and org
      order by org_id, id limit $2
    ) as head
  ) as heads
  where bytes_before < $3
  order by id`;

const TAKE_LEASE = `
  insert into ${LEASE} as lease values ('relay', $1, now() + $2 * interval '1 millisecond')
  on conflict (name) do update set holder = excluded.holder, expires_at = excluded.expires_at
  where lease.holder = excluded.holder or lease.expires_at <= now()`;

const idsOf = (rows: Row[]) => rows.map(({ id }) => id);

function configFor(connectionString: string): pg.ClientConfig {
  try {
    // A pool would not read the URI before its first query.
    new pg.Client({ connectionString });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw error;
    // eslint-disable-next-line preserve-caught-error -- The cause may hold the password.
    throw new Error("The outbox's URI is not a PostgreSQL URI. Percent-encode its user name and password.");
  }
  return {
    connectionString,
    fallback_application_name: 'hookline relay',
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
  };
}

export class PostgresOutbox implements Outbox {
  private readonly config: pg.ClientConfig;
  private readonly pool: pg.Pool;

  constructor(uri: string) {
    this.config = configFor(uri);
    // The pool drops an idle connection that breaks, and the next query says what is wrong.
    this.pool = new pg.Pool(this.config).on('error', () => undefined);
  }

  async init(): Promise<void> {
    await this.pool.query(POSTGRES_SCHEMA);
  }

  async lease(holder: string, milliseconds: number): Promise<boolean> {
    return (await this.query(TAKE_LEASE, holder, milliseconds)).rowCount === 1;
  }

  async watch(onChange: () => void, signal: AbortSignal): Promise<void> {
    const broken = new AbortController();
    const over = () => broken.abort();
    const listener = new pg.Client(this.config).on('error', over).on('notification', onChange);
    signal.addEventListener('abort', over);
    try {
      await listener.connect();
      await listener.query(`listen ${OUTBOX}`);
      onChange();
      while (!broken.signal.aborted) {
        // A connection that has silently died shows only when it is used.
        await listener.query('select 1');
        await pause(LISTENER_PING_MS, broken.signal);
      }
    } finally {
      signal.removeEventListener('abort', over);
      await listener.end();
    }
  }

  async waitingOrgs(): Promise<string[]> {
    return (await this.query<{ org: string }>(WAITING_ORGS)).rows.map(({ org }) => org);
  }

  async read(orgs: string[], limits: ReadLimits): Promise<Row[]> {
    const rowsEach = Math.ceil(limits.rows / orgs.length);
    const found = await this.query<{ id: string; orgId: string }>(FIRST_ROWS, orgs, rowsEach, limits.bytes);
    const rows = found.rows.map(({ id, ...fields }) => ({ id, label: id, org: fields.orgId, fields }));
    // An insert that gives NULL for the key goes round the column's default.
    const keyless = rows.filter(lacksKey);
    if (keyless.length === 0) return rows;
    await this.query(
      `update ${OUTBOX} set idempotency_key = gen_random_uuid()::text
       where id = any($1) and coalesce(idempotency_key, '') = ''`,
      idsOf(keyless),
    );
    return this.read(orgs, limits);
  }

  async first() {
    const { rows } = await this.query<{ label: string; writtenAt: Date }>(
      `select id as label, created_at as "writtenAt" from ${OUTBOX} where set_aside_at is null order by id limit 1`,
    );
    return rows[0];
  }

  async delete(rows: Row[]): Promise<void> {
    // The key tells a row from a later one with the same id, as after a restart of the sequence.
    await this.query(
      `delete from ${OUTBOX} where id = any($1) and idempotency_key = any($2)`,
      idsOf(rows),
      rows.map(({ fields }) => fields.idempotencyKey),
    );
  }

  async setAside(rows: WrongRow[]): Promise<void> {
    await this.query(
      `update ${OUTBOX} set set_aside_at = now(), set_aside_reason = reason
       from unnest($1::bigint[], $2::text[]) as wrong (wrong_id, reason) where id = wrong_id`,
      rows.map(({ row }) => row.id),
      // A reason may quote a name from the data, and PostgreSQL's text cannot hold a NUL.
      rows.map(({ reason }) => reason.replaceAll('\0', '\\u0000')),
    );
  }

  async *listSetAside(): AsyncGenerator<SetAsideRow> {
    let page: SetAsideRow[] = [];
    do {
      ({ rows: page } = await this.query<SetAsideRow>(
        `select id, org_id as "orgId", set_aside_at as "setAsideAt", set_aside_reason as reason from ${OUTBOX}
         where set_aside_at is not null and ($1::bigint is null or id > $1) order by id limit ${PAGE_ROWS}`,
        page.at(-1)?.id,
      ));
      yield* page;
    } while (page.length === PAGE_ROWS);
  }

  async requeue(labels: string[] | 'all'): Promise<number> {
    const { rowCount } = await this.query(
      `update ${OUTBOX} set set_aside_at = null, set_aside_reason = null
       where set_aside_at is not null and ($1::text[] is null or id::text = any($1))`,
      labels === 'all' ? null : labels,
    );
    return rowCount ?? 0;
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private async query<Result extends object>(text: string, ...values: unknown[]) {
    try {
      return await this.pool.query<Result>(text, values);
    } catch (error) {
      throw error instanceof pg.DatabaseError && error.code === UNDEFINED_TABLE ? notInitialized() : error;
    }
  }
}
