import type { Uses } from '../../context.js';
import { Refusal } from '../../rules/errors.js';
import { impliedBy } from '../../store/deliveries/implied-deliveries.js';
import { fingerprintOf, keyOf, type Emit, type EmitResult } from './emit.js';

/** Answers each emit whose idempotency key an earlier event has taken, and gives nothing for the others. */
export async function answerRepeats(
  { store, clock }: Uses<'store' | 'clock'>,
  emits: Emit[],
): Promise<(EmitResult | undefined)[]> {
  const earlier = await store.events.withIdempotencyKeys(emits);
  // The first emit may have died before it wrote its deliveries' rows, and this answer promises them.
  await store.deliveries.complete(earlier.flatMap(impliedBy), clock.now());
  const byKey = new Map(earlier.map((event) => [keyOf(event), event]));
  const answers = emits.map(async (emit) => {
    const event = byKey.get(keyOf(emit));
    if (!event) return undefined;
    if (emit.anyContentRepeats) return { event, duplicate: true };
    // An erased event has lost its fingerprint, so any content counts as a repeat.
    return event.erasedAt || (await store.eventCipher.hasFingerprint(event, fingerprintOf(emit)))
      ? { event, duplicate: true }
      : new Refusal(
          'idempotency_conflict',
          'This idempotency key was already used for an event with other content',
        );
  });
  return Promise.all(answers);
}
