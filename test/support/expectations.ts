import { expect } from '@jest/globals';
import { Webhook } from 'standardwebhooks';

/** Checks a REST answer's status, error code and, if given, the path of the field at fault. */
export function expectError(answer, status: number, code: string, path?: string) {
  expect({ status: answer.status, code: answer.body?.error?.code }).toEqual({ status, code });
  if (path) expect(answer.body.error.details[0].path).toBe(path);
}

export function expectInvalid(answer, path: string) {
  expectError(answer, 400, 'validation_failed', path);
}

export const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, i) => make(i));

/** Checks a request's Standard Webhooks signature at the time that it states, since a test's clock may have jumped. */
export function expectSigned({ id, text, headers }, secret: string) {
  const signature = new Webhook(secret).sign(id, new Date(headers['webhook-timestamp'] * 1000), text);
  expect(headers['webhook-signature'].split(' ')).toContain(signature);
}
