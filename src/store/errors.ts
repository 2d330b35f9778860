import {
  MongoError,
  MongoNetworkError,
  MongoServerError,
  MongoSystemError,
  MongoTopologyClosedError,
} from 'mongodb';
import { TransactionTimeout } from './connection.js';

export function isDuplicateKey(error: unknown): boolean {
  return error instanceof MongoServerError && error.code === 11000;
}

/** The query ran past its `maxTimeMS`. */
export function isOverTime(error: unknown): boolean {
  return error instanceof MongoServerError && error.code === 50;
}

// Unreachable hosts, timeouts, elections and shutdowns, as a mongod or mongos reports them.
const outageCodes = new Set([
  6, 7, 50, 64, 89, 91, 133, 134, 189, 262, 9001, 10107, 11600, 11602, 13435, 13436,
]);
const outageLabels = ['TransientTransactionError', 'UnknownTransactionCommitResult', 'RetryableWriteError'];
const outageTypes = [MongoNetworkError, MongoSystemError, MongoTopologyClosedError];

/** The database could not be reached or could not finish in time, so trying again later may work. */
export function isOutage(error: unknown): boolean {
  if (error instanceof TransactionTimeout) return true;
  if (!(error instanceof MongoError)) return false;
  // A bulk write wraps whatever stopped it.
  const wrapped: unknown = error instanceof MongoServerError ? error.errorResponse : undefined;
  return (
    outageTypes.some((type) => error instanceof type) ||
    error.name === 'MongoWaitQueueTimeoutError' ||
    outageCodes.has(Number(error.code)) ||
    outageLabels.some((label) => error.hasErrorLabel(label)) ||
    isOutage(wrapped)
  );
}
