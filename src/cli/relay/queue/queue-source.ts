import { once } from 'node:events';
import { within } from '../../../support/concurrency/waiting.js';
import type { ReadLimits, Row, SetAsideRow, Source, WrongRow } from '../source.js';
import { HeldRows } from './held-rows.js';
import type { Message, Queue, Subscription } from './queue.js';
import { readMessage } from './read-message.js';

const COPY_WAIT_MS = 10_000;
const MAX_REASON_LENGTH = 1000;

/** A reason may quote the message, and has to fit in a header. SQS refuses control characters and lone surrogates. */
const asHeader = (reason: string) =>
  reason.slice(0, MAX_REASON_LENGTH).replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD');

/**
 * Shows a queue to the relay as it would see an outbox. The rows are the messages that a subscription holds, deleting a
 * row acknowledges it, and the lease is the subscription: the broker decides who else gets messages meanwhile.
 */
export class QueueSource<Received extends Message> implements Source {
  readonly words = { source: 'queue', row: 'message' };

  private current: { subscription: Subscription<Received>; held: HeldRows } | undefined;
  /** Why the last subscription ended, until the relay has been told. */
  private failure: Error | undefined;
  private lapse: NodeJS.Timeout | undefined;
  private backlogSince: Date | undefined;
  private onNewOrg: (() => void) | undefined;
  /** A retry waits for the copy that is under way or made, so that it does not add another. */
  private readonly copies = new WeakMap<Row, Promise<void>>();

  constructor(private readonly queue: Queue<Received>) {}

  async lease(_holder: string, milliseconds: number): Promise<boolean> {
    if (milliseconds === 0) return this.unsubscribe().then(() => true);
    const { failure } = this;
    this.failure = undefined;
    if (failure) throw failure;
    if (!this.current) await this.subscribe();
    clearTimeout(this.lapse);
    this.lapse = setTimeout(() => void this.unsubscribe(), milliseconds).unref();
    return true;
  }

  async watch(sweep: () => Promise<void>, signal: AbortSignal): Promise<void> {
    this.onNewOrg = () => void sweep();
    await Promise.all([once(signal, 'abort'), sweep()]);
  }

  waitingOrgs(): Promise<string[]> {
    return Promise.resolve(this.current?.held.orgs ?? []);
  }

  read(orgs: string[], limits: ReadLimits): Promise<Row[]> {
    return Promise.resolve(this.current?.held.read(orgs, limits) ?? []);
  }

  /** A message that has no time, or that this relay does not hold, counts from when the queue began to have a backlog. */
  async first() {
    const waiting = await this.queue.countWaiting();
    this.backlogSince = waiting > 0 ? (this.backlogSince ?? new Date()) : undefined;
    const [row, receivedAt] = this.current?.held.first ?? [];
    const sentAt = (row?.id as Received | undefined)?.sentAt;
    const seenAt = [receivedAt, this.backlogSince].filter((time) => time !== undefined);
    if (seenAt.length === 0) return undefined;
    return { label: row?.label ?? '', writtenAt: sentAt ?? new Date(Math.min(...seenAt.map(Number))) };
  }

  async delete(rows: Row[]): Promise<void> {
    if (!this.current) return;
    const { subscription, held } = this.current;
    await subscription.acknowledge(this.stillHeld(rows).map(({ id }) => id as Received));
    for (const row of rows) held.remove(row);
  }

  async setAside(wrong: WrongRow[]): Promise<void> {
    const reasons = new Map(wrong.map(({ row, reason }) => [row, reason]));
    const rows = this.stillHeld([...reasons.keys()]);
    const copies = rows.map((row) => this.copyAside(row, reasons.get(row) as string));
    if (!(await within(COPY_WAIT_MS, Promise.all(copies))))
      throw new Error(
        'The set-aside queue has not yet taken a message. A broker blocks publishers while it is short of memory or disk.',
      );
    await this.delete(rows);
  }

  countSetAside(): Promise<number> {
    return this.queue.countSetAside();
  }

  async *listSetAside(): AsyncIterable<SetAsideRow> {
    for await (const { entries } of this.queue.browseSetAside()) {
      for (const { message, setAsideAt, reason = 'No reason came with the message' } of entries) {
        const { label, org } = readMessage(message);
        yield { id: label, orgId: org, setAsideAt, reason };
      }
    }
  }

  /** A crash can leave two copies of a message. An id requeues both, and counts once. */
  async requeue(labels: string[] | 'all'): Promise<number> {
    const wanted = labels === 'all' ? undefined : new Set(labels);
    const queued: string[] = [];
    for await (const page of this.queue.browseSetAside()) {
      const rows = page.entries
        .map(({ message }) => readMessage(message))
        .filter(({ label }) => wanted?.has(label) ?? true);
      await page.requeue(rows.map(({ id }) => id as Received));
      queued.push(...rows.map(({ label }) => label));
    }
    return wanted ? new Set(queued).size : queued.length;
  }

  async close(): Promise<void> {
    await this.unsubscribe();
    await this.queue.close();
  }

  /** The rows of a subscription that has ended are delivered again, and are settled then. */
  private stillHeld(rows: Row[]): Row[] {
    return rows.filter((row) => this.current?.held.has(row));
  }

  private copyAside(row: Row, reason: string): Promise<void> {
    const note = { reason: asHeader(reason), setAsideAt: new Date() };
    const copy = this.copies.get(row) ?? this.queue.copyAside(row.id as Received, note);
    this.copies.set(row, copy);
    copy.catch(() => this.copies.delete(row));
    return copy;
  }

  private async subscribe(): Promise<void> {
    const held = new HeldRows();
    let end: (error?: Error) => void;
    const ended = new Promise<Error | undefined>((resolve) => (end = resolve));
    const subscription = await this.queue.subscribe({
      onMessage: (message) => {
        // An org that has other rows is in a round already, or waits for one.
        if (held.add(readMessage(message))) this.onNewOrg?.();
      },
      onEnd: (error) => end(error),
    });
    this.current = { subscription, held };
    this.onNewOrg?.();
    void ended.then(async (error) => {
      if (this.current?.held !== held) return;
      this.failure = error;
      await this.unsubscribe();
    });
  }

  private async unsubscribe(): Promise<void> {
    const subscription = this.current?.subscription;
    this.current = undefined;
    await subscription?.close();
  }
}
