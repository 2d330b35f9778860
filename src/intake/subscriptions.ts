import { LRUCache } from 'lru-cache';
import { matchesEventType } from '../rules/event-types.js';
import { matchesFilter, parseStoredFilter, type EventData, type Filter } from '../rules/filter.js';
import type { Endpoint } from '../store/endpoints.js';

const filters = new LRUCache<string, Filter>({
  max: 10_000,
  memoMethod(text) {
    const parsed = parseStoredFilter(text);
    if ('violation' in parsed) throw new Error('A stored filter is not valid');
    return parsed.filter;
  },
});

export function wantsEvent({ eventTypes, filter }: Endpoint, type: string, data: EventData): boolean {
  return (
    matchesEventType(eventTypes, type) && (filter === undefined || matchesFilter(filters.memo(filter), data))
  );
}
