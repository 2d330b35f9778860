import type { Uses } from '../../context.js';
import type { StatsBucket } from '../../contract/gen/hookline/v1/delivery.js';
import type { WebhookServiceService } from '../../contract/gen/hookline/v1/webhook.js';
import { findDelivery } from '../../manage/deliveries.js';
import { findEndpoint } from '../../manage/endpoints.js';
import { after, before, HOUR, startOfHour } from '../../rules/time.js';
import type { StatsBucket as StoredBucket } from '../../store/reporting/stats.js';
import { given, laneOf, orgOf, type Handlers } from '../call.js';
import { fromEnum } from '../messages/enums.js';
import { deliveryMessage } from '../messages/messages.js';
import { deliveriesWithResponses } from '../messages/responses.js';
import { readWaits } from '../messages/waits.js';
import { readPage } from '../requests/paging.js';

const DEFAULT_HOURS = 24;
const BACKLOG_CAP = 1000;

function bucketAt(start: Date, stored: StoredBucket[]): StatsBucket {
  const found = stored.find(({ hour }) => hour.getTime() === start.getTime());
  const { succeeded = 0, failed = 0, totalDurationMs = 0, maxDurationMs = 0 } = found ?? {};
  const meanDurationMs = Math.round(totalDurationMs / Math.max(succeeded + failed, 1));
  return { start, succeeded, failed, meanDurationMs, maxDurationMs };
}

export function deliveryHandlers(
  context: Uses<'store' | 'clock' | 'newId'>,
): Handlers<WebhookServiceService, 'listDeliveries' | 'getDelivery' | 'getWebhookStats'> {
  const { store, clock } = context;
  return {
    async listDeliveries(request, call) {
      const lane = await laneOf(context, call, request);
      await findEndpoint(context, lane);
      const { statusCode, since, until } = request;
      const query = {
        status: fromEnum('DELIVERY_STATUS', request.status),
        eventId: given(request.eventId),
        eventType: given(request.eventType),
        statusCode,
        since,
        until,
      };
      const { rows, nextPageToken } = await readPage(request, {
        name: 'deliveries',
        lastSearched: (page) => store.deliveries.lastSearched(lane, { ...page, ...query }),
        read: (page) => store.deliveries.list(lane, { ...page, ...query }),
      });
      const waitOf = await readWaits(context, rows);
      return { deliveries: rows.map((row) => deliveryMessage(row, waitOf(row))), nextPageToken };
    },

    async getDelivery(request, call) {
      const orgId = await orgOf(context, call, request);
      const delivery = await findDelivery(context, { orgId, id: request.id });
      const [message] = await deliveriesWithResponses(context, call, [delivery]);
      return { delivery: message };
    },

    async getWebhookStats(request, call) {
      const lane = await laneOf(context, call, request);
      await findEndpoint(context, lane);
      const hours = request.hours || DEFAULT_HOURS;
      const first = before(startOfHour(clock.now()), (hours - 1) * HOUR);
      const [stored, pending] = await Promise.all([
        store.stats.since(lane, first),
        store.deliveries.countBacklog(lane, BACKLOG_CAP + 1),
      ]);
      const buckets = Array.from({ length: hours }, (_, index) =>
        bucketAt(after(first, index * HOUR), stored),
      );
      return {
        stats: { buckets, backlog: Math.min(pending, BACKLOG_CAP), backlogCapped: pending > BACKLOG_CAP },
      };
    },
  };
}
