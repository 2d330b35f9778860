import { LEASE, OUTBOX } from './outbox.js';

/** Sent as one query, and so one transaction. `data` is text, since `jsonb` would reorder its keys. */
export const POSTGRES_SCHEMA = `
  select pg_advisory_xact_lock(hashtext('${OUTBOX}'));

  create table if not exists ${OUTBOX} (
    id bigint generated always as identity primary key,
    org_id text not null,
    type text not null,
    data text not null,
    idempotency_key text default gen_random_uuid()::text,
    "timestamp" timestamptz,
    deliver_at timestamptz,
    channels text[],
    tags text[],
    created_at timestamptz not null default clock_timestamp(),
    set_aside_at timestamptz,
    set_aside_reason text
  );
  create index if not exists ${OUTBOX}_waiting on ${OUTBOX} (org_id, id) where set_aside_at is null;

  create table if not exists ${LEASE} (
    name text primary key,
    holder text not null,
    expires_at timestamptz not null
  );

  create or replace function ${OUTBOX}_notify() returns trigger language plpgsql as $$
    begin
      notify ${OUTBOX};
      return null;
    end
  $$;
  create or replace trigger ${OUTBOX}_notify after insert or update of set_aside_at on ${OUTBOX}
    for each statement execute function ${OUTBOX}_notify();
`;
