// How an update's changes read. They end up in logs and reviews, so no secret, whole URL or script is among them.
import { isDeepStrictEqual } from 'node:util';
import { REDACTED } from '../../contract/credentials.js';
import { maskUrl } from '../../rules/network/masked-url.js';
import { comparable, JSON_SETTINGS } from './differences.js';
import { leavesOf } from './values.js';

const LONGEST_SHOWN = 200;
const URL_PATH = /^(url|auth\.oauth2\.tokenUrl)$/;

function shown(path: string, value: unknown): string {
  if (value === undefined) return 'none';
  if (typeof value !== 'string') return JSON.stringify(value instanceof Set ? [...value] : value);
  if (path === 'transform' || value.length > LONGEST_SHOWN) return `(${value.length} characters)`;
  if (value === REDACTED || JSON_SETTINGS.includes(path)) return value;
  return JSON.stringify(URL_PATH.test(path) ? maskUrl(value) : value);
}

/** A line for each member of the setting that differs, as in `batch.maxEvents: 10 → 20`. Takes secrets redacted. */
export function changeTexts(name: string, before: unknown, after: unknown): string[] {
  const [old, wanted] = [leavesOf(comparable(name, before), name), leavesOf(comparable(name, after), name)];
  return [...new Set([...old.keys(), ...wanted.keys()])]
    .filter((path) => !isDeepStrictEqual(old.get(path), wanted.get(path)))
    .map((path) => {
      const [from, to] = [shown(path, old.get(path)), shown(path, wanted.get(path))];
      return `${path}: ${from} → ${to}${from === to ? ', which differs in what is not shown' : ''}`;
    });
}
