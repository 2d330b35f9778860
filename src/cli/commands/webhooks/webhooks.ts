import { Option, type Command } from 'commander';
import type { StatsBucket, TroubleState, Webhook } from '../../../../clients/typescript/src/index.js';
import { keyOption, type Keyed } from '../../input/idempotency-key.js';
import { condition, integer, limitOption, pageSizeFor } from '../../input/values.js';
import { Session } from '../../session.js';
import { table, type Columns } from '../../terminal/layout.js';
import { pauseEndOption, type PauseOptions } from '../operations/pauses.js';
import { addPreview } from './preview.js';
import { addCreate, addRotations, addUpdate } from './webhook-changes.js';
import { destinationOf, webhookLines } from './webhook-text.js';

interface TroubleOptions {
  state?: TroubleState;
  host?: string;
  worstFirst?: true;
  limit: number;
}

function statusOf({ status, disabledReason, pausedBy }: Webhook): string {
  if (disabledReason) return `${status} (${disabledReason})`;
  return pausedBy ? `paused (${pausedBy})` : status;
}

const columns: Columns<Webhook> = {
  ID: (webhook) => webhook.id,
  STATUS: statusOf,
  'EVENT TYPES': ({ eventTypes }) => (eventTypes.length > 0 ? eventTypes : '(all)'),
  URL: destinationOf,
  UID: (webhook) => webhook.uid,
  DESCRIPTION: (webhook) => webhook.description,
};

const troubleColumns: Columns<Webhook> = {
  ID: (webhook) => webhook.id,
  ORG: (webhook) => webhook.orgId,
  STATUS: statusOf,
  'FAILING SINCE': (webhook) => webhook.failingSince,
  URL: destinationOf,
  'LAST ERROR': (webhook) => webhook.lastError,
};

const troubleStates: TroubleState[] = ['failing', 'disabled', 'paused', 'backlogged'];

const statsColumns: Columns<StatsBucket> = {
  HOUR: (bucket) => bucket.start,
  SUCCEEDED: (bucket) => bucket.succeeded,
  FAILED: (bucket) => bucket.failed,
  'MEAN MS': (bucket) => bucket.meanDurationMs,
  'MAX MS': (bucket) => bucket.maxDurationMs,
};

const switches = {
  enable: 'make an endpoint active and bind it to this key',
  disable: 'stop sending to an endpoint',
  resume: "lift an endpoint's own pause",
};

const show = (session: Session, webhook: Webhook) => session.show(webhook, webhookLines(webhook));

export function addWebhooks(program: Command): void {
  const webhooks = program.command('webhooks').description("manage an org's endpoints");

  addCreate(webhooks);

  webhooks
    .command('list')
    .description('list endpoints, newest first')
    .addOption(limitOption())
    .action(async ({ limit }: { limit: number }, command: Command) => {
      const session = new Session(command);
      await session.list(session.hookline.webhooks.list({ pageSize: pageSizeFor(limit) }), columns, limit);
    });

  webhooks
    .command('troubled')
    .description("list all orgs' endpoints that are in trouble (admin key or service key)")
    .addOption(new Option('--state <state>', 'only this kind of trouble').choices(troubleStates))
    .option('--host <host>', 'only endpoints at this host, such as hooks.example.com', condition)
    .option('--worst-first', 'the longest failing first, and 250 at most (default: the newest first)')
    .addOption(limitOption())
    .action(async ({ limit, ...query }: TroubleOptions, command: Command) => {
      const session = new Session(command);
      const troubled = session.hookline.webhooks.listTroubled({ ...query, pageSize: pageSizeFor(limit) });
      await session.list(troubled, troubleColumns, limit, query.worstFirst && 'worst');
    });

  webhooks
    .command('get <id>')
    .description('show an endpoint')
    .action(async (id: string, _: unknown, command: Command) => {
      const session = new Session(command);
      await show(session, await session.hookline.webhooks.get(id));
    });

  for (const [call, description] of Object.entries(switches)) {
    webhooks
      .command(`${call} <id>`)
      .description(description)
      .addOption(keyOption())
      .action(async (id: string, keyed: Keyed, command: Command) => {
        const session = new Session(command);
        await show(session, await session.hookline.webhooks[call as keyof typeof switches](id, keyed));
      });
  }

  webhooks
    .command('pause <id>')
    .description("make an endpoint's deliveries wait; they spend no attempt")
    .addOption(pauseEndOption())
    .addOption(keyOption())
    .action(async (id: string, { until, ...keyed }: PauseOptions, command: Command) => {
      const session = new Session(command);
      await show(session, await session.hookline.webhooks.pause(id, { until }, keyed));
    });

  addUpdate(webhooks);

  webhooks
    .command('delete <id>')
    .description('delete an endpoint; its pending deliveries fail')
    .addOption(keyOption())
    .action(async (id: string, keyed: Keyed, command: Command) => {
      const session = new Session(command);
      await session.hookline.webhooks.delete(id, keyed);
      await session.show({}, [`Deleted ${id}.`]);
    });

  addRotations(webhooks);
  addPreview(webhooks);

  webhooks
    .command('test <id>')
    .description('send an example now, marked as a test; exits 1 unless it is delivered')
    .option('--event-type <type>', 'the type whose example to send (default: hookline.test)')
    .addOption(keyOption())
    .action(async (id: string, { eventType, ...keyed }: Keyed & { eventType?: string }, command: Command) => {
      const session = new Session(command);
      const outcome = await session.hookline.webhooks.test(id, { eventType }, keyed);
      await session.show(outcome);
      if (!outcome.success) process.exitCode = 1;
    });

  webhooks
    .command('stats <id>')
    .description('show attempts by the hour, and the backlog')
    .option('--hours <n>', 'how many hours, up to 168 (default: 24)', integer)
    .action(async (id: string, options: { hours?: number }, command: Command) => {
      const session = new Session(command);
      const stats = await session.hookline.webhooks.stats(id, options);
      const backlog = `Backlog: ${stats.backlogCapped ? 'more than ' : ''}${stats.backlog}`;
      await session.show(stats, [...table(stats.buckets, statsColumns), '', backlog]);
    });
}
