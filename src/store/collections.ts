export interface Treatment {
  /** The indexed field that names the org that a row belongs to. Deleting the org deletes those rows. */
  orgField?: string;
  /**
   * It grows with traffic, and is sharded by hashed org. So the unique idempotency key can be enforced, and each of
   * an org's queries goes to one shard.
   */
  isSharded?: true;
}

const ofOrg = { orgField: 'orgId' };
const sharded = { ...ofOrg, isSharded: true } as const;

/** Every collection, in the order in which an org's rows are removed. A test fails for one that is not listed. */
export const COLLECTIONS: Record<string, Treatment> = {
  keys: ofOrg,
  portalLinks: ofOrg,
  endpoints: ofOrg,
  notices: ofOrg,
  operations: ofOrg,
  orgMatches: ofOrg,
  audit: ofOrg,
  testSends: ofOrg,
  orderMarks: ofOrg,
  jobs: { orgField: 'data.orgId' },
  events: sharded,
  deliveries: sharded,
  stats: sharded,
  responses: ofOrg,
  usage: ofOrg,
  busyOrgs: ofOrg,
  emitAllowances: { orgField: '_id' },
  orgKeys: { orgField: '_id' },
  // Its rows outlive their org, emptied, to show that their idempotency keys are used.
  keptAnswers: {},
  consoleLinks: {},
  orgs: {},
  deletedOrgs: {},
  purges: {},
  eventTypes: {},
  dictionaries: {},
  installation: {},
  processes: {},
  parcels: {},
  leases: {},
  holds: {},
  minutes: {},
  signals: {},
};

export const SHARDED_COLLECTIONS = Object.keys(COLLECTIONS).filter((name) => COLLECTIONS[name]?.isSharded);
