import { setTimeout as sleep } from 'node:timers/promises';
import { HooklineError } from './errors.js';

export function isTransient(error: unknown): error is HooklineError {
  return error instanceof HooklineError && (error.code === 'unavailable' || error.code === 'overloaded');
}

export function cancelled(): HooklineError {
  return new HooklineError('cancelled', 'The call was cancelled');
}

/** Waits before a retry (the first is 0): twice as long each time, and never less than the server asked. */
export async function backOff(
  retry: number,
  error: HooklineError | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const ms = Math.max(Math.min(250 * 2 ** retry, 8000), (error?.retryAfterSeconds ?? 0) * 1000);
  await pause(ms * (1 + Math.random() / 4), signal);
}

export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  try {
    await sleep(ms, undefined, { signal });
  } catch {
    throw cancelled();
  }
}
