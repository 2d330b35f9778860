import type { Collection, Db } from 'mongodb';
import type { Outcome } from '../../rules/delivery/outcome.js';
import type { Lane } from '../deliveries/delivery-row.js';
import type { OrgKeys } from '../encryption/org-keys.js';
import {
  openTransformError,
  sealTransformError,
  type WithTransformError,
} from '../encryption/transform-errors.js';
import type { Sealed } from '../keyring.js';
import type { Transaction } from '../mongo/queries.js';

export interface TestResult extends WithTransformError {
  outcome: Outcome;
  durationMs: number;
  response?: Sealed;
}

/** A test request on its way from the API to a worker, and its result on the way back. */
export interface TestSend extends Lane {
  /** The id in its envelope. */
  _id: string;
  eventType: string;
  /** The test waits for a pull instead of a worker. */
  pull?: true;
  createdAt: Date;
  /** The test is kept for as long as a repeat of its call may ask for the result. */
  expiresAt: Date;
  taken?: true;
  result?: TestResult;
}

export class TestSends {
  private readonly rows: Collection<TestSend>;

  constructor(
    db: Db,
    private readonly orgKeys: OrgKeys,
  ) {
    this.rows = db.collection('testSends');
  }

  async insert(test: TestSend, session: Transaction): Promise<void> {
    await this.rows.insertOne(test, { session });
  }

  async get(id: string): Promise<TestSend | null> {
    const test = await this.rows.findOne({ _id: id });
    return test?.result
      ? { ...test, result: await openTransformError(this.orgKeys, test, test.result) }
      : test;
  }

  untakenSince(lane: Lane, since: Date): Promise<TestSend | null> {
    return this.rows.findOne({ ...lane, createdAt: { $gt: since }, taken: { $exists: false } });
  }

  /** Only one caller ever gets the test. */
  take(id: string): Promise<TestSend | null> {
    return this.rows.findOneAndUpdate({ _id: id, taken: { $exists: false } }, { $set: { taken: true } });
  }

  async report(id: string, reported: TestResult): Promise<void> {
    const test = await this.rows.findOne({ _id: id });
    if (!test) return;
    const result = await sealTransformError(this.orgKeys, test, reported);
    await this.rows.updateOne({ _id: id }, { $set: { result } });
  }

  async remove(id: string): Promise<void> {
    await this.rows.deleteOne({ _id: id });
  }
}
