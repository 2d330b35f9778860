import { note } from './output.js';

/** Hands over the first items, one at a time. */
export async function takeUpTo<Item>(
  limit: number,
  items: AsyncIterable<Item>,
  take: (item: Item) => unknown,
): Promise<{ isEmpty: boolean; hasMore: boolean }> {
  let taken = 0;
  for await (const item of items) {
    if (taken++ === limit) return { isEmpty: false, hasMore: true };
    await take(item);
  }
  return { isEmpty: taken === 0, hasMore: false };
}

export function noteLimit(limit: number, order = 'newest'): void {
  note(`These are the ${order} ${limit}. Use --limit <n> or --limit all for more.`);
}
