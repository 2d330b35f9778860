import { HooklineError } from '../../../clients/typescript/src/errors.js';

/** The message, then each field at fault that the message does not already cover. */
export function errorLines(error: unknown): string[] {
  if (!(error instanceof HooklineError))
    return (error instanceof Error ? error.message : String(error)).split('\n');
  const details = error.details.filter(({ message }) => !error.message.includes(message));
  return [`${error.message} (${error.code})`, ...details.map(({ path, message }) => `  ${path}: ${message}`)];
}
