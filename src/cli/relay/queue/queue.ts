/** A relay holds about this much of a queue's messages in memory. */
export const MAX_HELD_BYTES = 128 * 2 ** 20;

export interface Message {
  body: Buffer;
  /** The broker's id. It stays the same when the message is delivered again, set aside or requeued. */
  id: string | undefined;
  sentAt: Date | undefined;
}

export interface Note {
  reason: string;
  setAsideAt: Date;
}

/** The headers or attributes under which a set-aside message has its note. */
const NOTE_NAMES = { reason: 'hookline-reason', setAsideAt: 'hookline-set-aside-at' };

export interface Listener<Received> {
  onMessage(message: Received): void;
  /** The subscription is of no more use, and is to be closed. With no error, a new one is simply wanted. */
  onEnd(error?: Error): void;
}

/** The queue gives a subscription's messages to no other until they are acknowledged or the subscription is closed. */
export interface Subscription<Received> {
  acknowledge(messages: Received[]): Promise<void>;
  /** Gives back what is not acknowledged. Never rejects. */
  close(): Promise<void>;
}

export interface SetAsidePage<Received> {
  /** A message that something other than a relay put there has no note. */
  entries: ({ message: Received } & Partial<Note>)[];
  /** Removes each from the set-aside queue only after the source queue has taken it. */
  requeue(messages: Received[]): Promise<void>;
}

/** A source queue and its set-aside queue. Errors are in plain words, and repeat no secret. */
export interface Queue<Received extends Message> {
  /** Messages that no consumer holds. */
  countWaiting(): Promise<number>;
  countSetAside(): Promise<number>;
  /** Refuses unless both queues exist. */
  subscribe(listener: Listener<Received>): Promise<Subscription<Received>>;
  /** Resolves once the set-aside queue has stored the copy. */
  copyAside(message: Received, note: Note): Promise<void>;
  /** Goes once through what is set aside now. What is not requeued stays there. */
  browseSetAside(): AsyncIterable<SetAsidePage<Received>>;
  close(): Promise<void>;
}

export const writeNote = ({ reason, setAsideAt }: Note) => ({
  [NOTE_NAMES.reason]: reason,
  [NOTE_NAMES.setAsideAt]: setAsideAt.toISOString(),
});

export function readNote(read: (name: string) => unknown): Partial<Note> {
  const [reason, time] = [read(NOTE_NAMES.reason), Date.parse(String(read(NOTE_NAMES.setAsideAt)))];
  return {
    reason: typeof reason === 'string' ? reason : undefined,
    setAsideAt: Number.isNaN(time) ? undefined : new Date(time),
  };
}
