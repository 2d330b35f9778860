import type { HooklineError } from '../../../clients/typescript/src/index.js';

/** How long the source may take to connect, or to answer. */
export const CONNECT_TIMEOUT_MS = 5000;
export const QUERY_TIMEOUT_MS = 30_000;

/** A row of an outbox, or a message of a queue. */
export interface Row {
  /** The id as the source has it. */
  id: unknown;
  /** The id as people read and type it. */
  label: string;
  /** Whose round it belongs to, as `waitingOrgs` names it. */
  org: string;
  /** What the caller wrote, unchecked, under the names of an emit. An idempotency key is always among it. */
  fields: Record<string, unknown>;
  /** Why a message has no fields to speak of. */
  problem?: HooklineError;
}

export interface WrongRow {
  row: Row;
  reason: string;
}

export interface SetAsideRow {
  id: string;
  orgId: string;
  setAsideAt: Date | undefined;
  reason: string;
}

export interface ReadLimits {
  rows: number;
  /** A read ends with the row that takes it past this. */
  bytes: number;
}

/** Where a relay takes its rows from. It has no position: a row waits for as long as it is there and not set aside. */
export interface Source {
  /** What the log and the commands call the source, and a row of it. */
  readonly words: { source: string; row: string };
  /** Takes or prolongs the right to work, unless another holds it. A length of 0 gives it up. */
  lease(holder: string, milliseconds: number): Promise<boolean>;
  /** Calls `sweep` once it is watching and whenever rows may have come, until the signal aborts or the connection breaks. */
  watch(sweep: () => Promise<void>, signal: AbortSignal): Promise<void>;
  /** Costs a step for each org, however many rows it has. */
  waitingOrgs(): Promise<string[]>;
  /** The first waiting rows of these orgs, each org's in order, and with their keys durably stored. */
  read(orgs: string[], limits: ReadLimits): Promise<Row[]>;
  /** The first waiting row, and when it was written if it tells. */
  first(): Promise<{ label: string; writtenAt: Date | null | undefined } | undefined>;
  delete(rows: Row[]): Promise<void>;
  setAside(rows: WrongRow[]): Promise<void>;
  countSetAside(): Promise<number>;
  listSetAside(): AsyncIterable<SetAsideRow>;
  /** Lets these set-aside rows wait again, and says how many there were. */
  requeue(labels: string[] | 'all'): Promise<number>;
  close(): Promise<void>;
}
