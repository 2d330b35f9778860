import { setTimeout as sleep } from 'node:timers/promises';
import { eventAt, type BenchEvent, type Target } from './events.js';
import { now } from './timing.js';

/** Resolves once the events are acknowledged. */
export type Emit = (events: BenchEvent[]) => Promise<unknown>;

/** So many callers, each making its next call when the last is acknowledged. */
export interface Pace {
  callers: number;
  batchSize: number;
}

export const BATCHED: Pace = { callers: 8, batchSize: 250 };
export const SINGLE: Pace = { callers: 256, batchSize: 1 };

export interface Load extends Pace {
  stream: number;
  count: number;
  targets: Target[];
}

/** The times of a stream's events, by their number. */
export interface Timeline {
  emittedAt: number[];
  acknowledgedAt: number[];
}

let streams = 0;

/** A stream is a set of events that the receiver counts apart from all others. */
export const newStream = () => ++streams;

export async function generate(
  { stream, count, targets, callers, batchSize }: Load,
  emit: Emit,
): Promise<Timeline> {
  const emittedAt = new Array<number>(count).fill(0);
  const acknowledgedAt = new Array<number>(count).fill(0);
  let next = 0;
  async function caller(): Promise<void> {
    while (next < count) {
      const from = next;
      const to = (next = Math.min(from + batchSize, count));
      const events = Array.from({ length: to - from }, (_, offset) =>
        eventAt(stream, from + offset, targets),
      );
      emittedAt.fill(now(), from, to);
      await emit(events);
      acknowledgedAt.fill(now(), from, to);
    }
  }
  await Promise.all(Array.from({ length: callers }, caller));
  return { emittedAt, acknowledgedAt };
}

export interface Trickle {
  stream: number;
  targets: Target[];
  everyMs: number;
  batchSize: number;
  goesOn(emitted: number): boolean;
}

/** Calls by the clock and waits for no answer, so that a stall shows in every call that it delays. */
export async function trickle({ stream, targets, everyMs, batchSize, goesOn }: Trickle, emit: Emit) {
  const timeline: Timeline = { emittedAt: [], acknowledgedAt: [] };
  const calls: Promise<unknown>[] = [];
  const failures: unknown[] = [];
  const start = now();
  for (let from = 0; goesOn(from) && failures.length === 0; from += batchSize) {
    const numbers = Array.from({ length: batchSize }, (_, offset) => from + offset);
    const stamp = (times: number[]) => numbers.forEach((n) => (times[n] = now()));
    stamp(timeline.emittedAt);
    calls.push(
      emit(numbers.map((n) => eventAt(stream, n, targets))).then(
        () => stamp(timeline.acknowledgedAt),
        (error) => failures.push(error),
      ),
    );
    await sleep(Math.max(start + calls.length * everyMs - now(), 0));
  }
  await Promise.all(calls);
  if (failures.length > 0) throw failures[0];
  return timeline;
}
