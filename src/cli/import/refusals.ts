import { HooklineError, type ErrorCode } from '../../../clients/typescript/src/errors.js';
import { errorLines } from '../terminal/error-lines.js';
import { withJsonNames } from '../terminal/field-names.js';

const aboutEveryCall: ErrorCode[] = ['unauthenticated', 'unavailable', 'overloaded', 'cancelled'];

/** Whether the error is about one item, so that the next may fare better. */
export const isRefusal = (error: unknown): error is HooklineError =>
  error instanceof HooklineError && !aboutEveryCall.includes(error.code);

export const hasCode = (error: unknown, code: ErrorCode) =>
  error instanceof HooklineError && error.code === code;

/** The call's result, or nothing if it is refused with this code. */
export async function unless<Result>(code: ErrorCode, call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasCode(error, code)) return undefined;
    throw error;
  }
}

export const reasonOf = (error: HooklineError) =>
  errorLines(withJsonNames(error))
    .map((line) => line.trim())
    .join('; ');

/** The setting at fault, and the member of it if one is named: `headers` and `Host` for `headers.Host`. */
export function settingAtFault(error: unknown): { name: string; member: string; reason: string } | undefined {
  const [detail] = isRefusal(error) ? withJsonNames(error).details : [];
  if (!detail) return undefined;
  const [, name = '', member = ''] = /^(\w*)\.?(.*)$/s.exec(detail.path) ?? [];
  return { name, member, reason: `${detail.path}: ${detail.message}` };
}
