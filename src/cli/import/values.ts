import type { Webhook } from '../../../clients/typescript/src/index.js';
import { webhookOptions } from '../../contract/gen/webhook-options.js';
import { optionsFromMessage, optionsToMessage, type Values } from '../../contract/option-values.js';

/** Not an array, and not a number that is kept as text. */
export const isObject = (value: unknown): value is Values =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

export const withoutNulls = (values: object): object =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null && value !== undefined));

/** Options as the server would store them, which is without what is null, empty, zero or false. */
export const storedForm = (options: object): Values =>
  optionsFromMessage(webhookOptions, optionsToMessage(webhookOptions, withoutNulls(options)));

export const optionsOf = (webhook: Webhook) => storedForm({ ...webhook, filter: webhook.filterJson });

/** What is not an object in a value, at any depth, by its path. */
export function leavesOf(value: unknown, path: string): Map<string, unknown> {
  if (!isObject(value)) return new Map(value === undefined ? [] : [[path, value]]);
  return new Map(Object.entries(value).flatMap(([name, member]) => [...leavesOf(member, `${path}.${name}`)]));
}

/** JSON text without the spaces between its tokens. */
export const compact = (json: string) => json.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, '$1');

/** The keys whose values are set. */
export const thoseThatHold = (conditions: Record<string, unknown>) =>
  Object.keys(conditions).filter((text) => conditions[text]);
