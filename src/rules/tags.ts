import { invalid } from './errors.js';

/** A stray space or another Unicode form must not hide an event from a search, and least of all from an erasure. */
export function readTag(text: string, path: string): string {
  const tag = text.trim().normalize();
  if (tag === '') throw invalid(path, 'must not be blank');
  return tag;
}

/** Each once, and nothing if there are none. */
export function readTags(texts: string[]): string[] | undefined {
  if (texts.length === 0) return undefined;
  return [...new Set(texts.map((text, index) => readTag(text, `tags[${index}]`)))];
}
