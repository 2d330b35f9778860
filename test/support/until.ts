import { setTimeout } from 'node:timers/promises';

/** Polls until the check gives something truthy and returns that. An error counts as "not yet". */
export async function until<T>(check: () => T | Promise<T>, timeoutMs = 40_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  for (let waitMs = 10; Date.now() < deadline; waitMs = Math.min(waitMs * 1.5, 200)) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await setTimeout(waitMs);
  }
  throw new Error(`Still not true after ${timeoutMs} ms: ${check}${cause ? `\n${cause}` : ''}`, { cause });
}

export function deferred<T = void>() {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}
