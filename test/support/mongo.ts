import { randomBytes } from 'node:crypto';

export * from './mongo-servers.js';

/** The same server or servers, with another database. `URL` cannot parse a list of hosts. */
export function withDatabase(uri: string, database: string): string {
  return uri.replace(/^([^/]+\/\/[^/?]+)[^?]*/, `$1/${database}`);
}

/** A database of its own on the server that the whole suite shares. */
export function freshDatabaseUri(): string {
  const shared = process.env.HOOKLINE_TEST_MONGODB_URI;
  if (!shared) throw new Error('HOOKLINE_TEST_MONGODB_URI is unset. Run the tests with `npm test`.');
  return withDatabase(shared, `test_${randomBytes(8).toString('hex')}`);
}
