import { monotonicFactory } from 'ulid';

const nextUlid = monotonicFactory();

/** Keys that sort by time land side by side in the server's index, which makes them cheaper to store. */
export const newIdempotencyKey = (): string => nextUlid();

/** HTTP drops a space at either end of a header, which would make it another key. */
export const isIdempotencyKey = (key: unknown): boolean =>
  typeof key === 'string' && /^[ -~]{1,255}$/.test(key) && key === key.trim();
