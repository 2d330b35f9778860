/** The members of an emit in JSON, as the command line and the relay read it. */
export const EMIT_FIELDS = [
  'type',
  'data',
  'timestamp',
  'idempotencyKey',
  'tags',
  'channels',
  'deliverAt',
  'orderingKey',
  'orgId',
];
