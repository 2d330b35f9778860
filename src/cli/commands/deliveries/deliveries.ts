import { Option, type Command } from 'commander';
import type { Attempt, Delivery, DeliveryQuery } from '../../../../clients/typescript/src/index.js';
import { keyOption, type Keyed } from '../../input/idempotency-key.js';
import { condition, integer, limitOption, pageSizeFor, pastTime } from '../../input/values.js';
import { Session } from '../../session.js';
import { fields, table, type Columns } from '../../terminal/layout.js';
import { shellWord } from '../../terminal/shell-word.js';
import { whyPending } from './wait-text.js';

/** Only a request is delivered with a status code. */
export const ACKNOWLEDGED = 'acknowledged';

function lastResult({ status, lastError, lastStatusCode }: Delivery) {
  return lastError ?? lastStatusCode ?? (status === 'delivered' ? ACKNOWLEDGED : undefined);
}

const columns: Columns<Delivery> = {
  ID: (delivery) => delivery.id,
  EVENT: (delivery) => delivery.eventId,
  TYPE: (delivery) => delivery.eventType,
  STATUS: (delivery) => delivery.status,
  ATTEMPTS: (delivery) => delivery.attemptCount,
  'LAST RESULT': lastResult,
  'WHY PENDING': whyPending,
};

const attemptColumns: Columns<Attempt> = {
  SERIES: (attempt) => attempt.series,
  ATTEMPT: (attempt) => attempt.number,
  STARTED: (attempt) => attempt.startedAt,
  MS: (attempt) => attempt.durationMs,
  RESULT: (attempt) => attempt.statusCode ?? attempt.error ?? ACKNOWLEDGED,
  URL: (attempt) => attempt.url,
};

export function attemptTable(attempts: Attempt[]): string[] {
  const hasAnswers = attempts.some(({ responseBody }) => responseBody !== undefined);
  const hasOtherFormats = attempts.some(({ format = 'envelope' }) => format !== 'envelope');
  const hasBatches = attempts.some(({ batchId }) => batchId !== undefined);
  return table(attempts, {
    ...attemptColumns,
    ...(hasOtherFormats && { FORMAT: ({ format }) => format }),
    ...(hasBatches && { BATCH: ({ batchId }) => batchId }),
    ...(hasAnswers && { ANSWER: ({ responseBody }) => responseBody }),
  });
}

type ListOptions = DeliveryQuery & { event?: string; limit: number };

export function addDeliveries(program: Command): void {
  const deliveries = program
    .command('deliveries')
    .description('see what was sent to an endpoint, and how it went');

  deliveries
    .command('list <webhook-id>')
    .description("list an endpoint's deliveries, newest first")
    .addOption(
      new Option('--status <status>', 'only this status').choices(['pending', 'delivered', 'failed']),
    )
    .option('--event <id>', 'only the delivery of this event', condition)
    .option('--event-type <type>', 'only this type, or those of a wildcard such as invoice.*', condition)
    .option('--status-code <code>', 'only those whose latest answer had this HTTP status', integer)
    .option('--since <time>', 'from this time, or this long ago, such as 2h', pastTime)
    .option('--until <time>', 'before this time, or this long ago', pastTime)
    .addOption(limitOption())
    .action(async (webhookId: string, { limit, event, ...rest }: ListOptions, command: Command) => {
      const session = new Session(command);
      const query = { ...rest, eventId: event, pageSize: pageSizeFor(limit) };
      await session.list(session.hookline.deliveries.list(webhookId, query), columns, limit);
    });

  deliveries
    .command('get <id>')
    .description('show a delivery with its attempts')
    .action(async (id: string, _: unknown, command: Command) => {
      const session = new Session(command);
      const delivery = await session.hookline.deliveries.get(id);
      const { attempts, ...rest } = delivery;
      await session.show(delivery, [
        ...fields({ ...rest, waitingFor: whyPending(delivery) }),
        '',
        ...attemptTable(attempts),
      ]);
    });

  deliveries
    .command('retry <id>')
    .description("make a waiting delivery's next attempt due now")
    .addOption(keyOption())
    .action(async (id: string, keyed: Keyed, command: Command) => {
      const session = new Session(command);
      await session.show(await session.hookline.deliveries.retry(id, keyed), [`${id} is due now.`]);
    });

  deliveries
    .command('skip <id>')
    .description('end a waiting delivery as failed, so that those behind it can go')
    .addOption(keyOption())
    .action(async (id: string, keyed: Keyed, command: Command) => {
      const session = new Session(command);
      const delivery = await session.hookline.deliveries.skip(id, keyed);
      const org = session.orgId ? ` --org ${shellWord(session.orgId)}` : '';
      await session.show(delivery, [
        `Skipped ${id}. To send it after all: hookline replay ${delivery.webhookId} --event ${delivery.eventId}${org}`,
      ]);
    });
}
