import { TimedOut } from './failure.js';

export interface TimeLimit {
  ms: number;
  /** The attempt's error when the time runs out. */
  message: string;
}

export function sooner(a: TimeLimit, b: TimeLimit): TimeLimit {
  return a.ms < b.ms ? a : b;
}

/** Fails when the limit is reached, whether or not the step heeds its signal. */
export function runWithTimeLimit<T>(limit: TimeLimit, step: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  return new Promise((resolve, reject) => {
    const result = step(controller.signal);
    const timer = setTimeout(() => {
      reject(new TimedOut(limit.message));
      controller.abort();
    }, limit.ms);
    void result.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
