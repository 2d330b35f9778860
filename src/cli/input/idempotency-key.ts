import { InvalidArgumentError, Option, type Command } from 'commander';
import { HooklineError, type ErrorCode } from '../../../clients/typescript/src/errors.js';
import { isIdempotencyKey, newIdempotencyKey } from '../../../clients/typescript/src/idempotency.js';

/** The options of a command that makes or changes something. */
export interface Keyed {
  idempotencyKey: string;
}

/** After these a call may have taken effect although no answer says so. */
export const inconclusiveCodes: ErrorCode[] = ['unavailable', 'internal'];

/** An emit's key is a field of the request, so it may be any text. */
export function emitKeyOption(): Option {
  return new Option('--idempotency-key <key>', 'make a repeat of this command harmless').default(
    newIdempotencyKey(),
    'a new key',
  );
}

export function keyOption(): Option {
  return emitKeyOption().argParser((text) => {
    if (isIdempotencyKey(text)) return text;
    throw new InvalidArgumentError('Give 1 to 255 printable ASCII characters, with no space at either end.');
  });
}

/** Tells the key that the command made up, when the user needs it to try again. */
export function repeatAdvice(error: unknown, command: Command): string[] {
  const isInconclusive = error instanceof HooklineError && inconclusiveCodes.includes(error.code);
  if (!isInconclusive || command.getOptionValueSource('idempotencyKey') !== 'default') return [];
  const { idempotencyKey } = command.opts<Keyed>();
  return [`To try again without the risk of doing it twice, add --idempotency-key ${idempotencyKey}`];
}
