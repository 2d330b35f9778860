import type { Row, Source } from './source.js';

export const OUTBOX = 'hookline_outbox';
export const LEASE = 'hookline_outbox_lease';
export const OUTBOX_WORDS = { source: 'outbox', row: 'row' };

/** The caller's table or collection. Its rows are in id order, and its lease goes by the database's clock. */
export interface Outbox extends Source {
  /** Makes whatever is missing, and leaves it to the roles in `grant`. Names who can write it, if the database tells. */
  init(grant?: string[]): Promise<{ writers?: string[] }>;
}

export const notInitialized = () => new Error(`The database has no ${OUTBOX}: run hookline relay --init`);

export const lacksKey = ({ fields }: Row) => (fields.idempotencyKey ?? '') === '';
