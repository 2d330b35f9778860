import { Option, type Command } from 'commander';
import type {
  NewWebhook,
  StatsBucket,
  TroubleState,
  Webhook,
  WebhookWithSecret,
} from '../../../clients/typescript/src/index.js';
import { webhookOptions } from '../../contract/gen/webhook-options.js';
import { keyOption, type Keyed } from '../input/idempotency-key.js';
import { integer, limitOption, pageSizeFor, seconds } from '../input/values.js';
import { Session } from '../session.js';
import { fields, table, type Columns } from '../terminal/layout.js';
import { note } from '../terminal/output.js';
import { pauseEndOption, type PauseOptions } from './pauses.js';
import { toSettings, withClearingFlags, withSettingFlags, type FlagValues } from './webhook-settings.js';

interface RotateOptions extends Keyed {
  overlap?: number;
  secret?: string;
}

function statusOf({ status, disabledReason, pausedBy }: Webhook): string {
  if (disabledReason) return `${status} (${disabledReason})`;
  return pausedBy ? `paused (${pausedBy})` : status;
}

const columns: Columns<Webhook> = {
  ID: (webhook) => webhook.id,
  STATUS: statusOf,
  'EVENT TYPES': ({ eventTypes }) => (eventTypes.length > 0 ? eventTypes : '(all)'),
  URL: (webhook) => webhook.url,
  UID: (webhook) => webhook.uid,
  DESCRIPTION: (webhook) => webhook.description,
};

const troubleColumns: Columns<Webhook> = {
  ID: (webhook) => webhook.id,
  ORG: (webhook) => webhook.orgId,
  STATUS: statusOf,
  'FAILING SINCE': (webhook) => webhook.failingSince,
  URL: (webhook) => webhook.url,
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

const secretOption = () =>
  new Option(
    '--secret <secret>',
    'a secret that the receiver has already, whsec_ or plain text (default: a new one)',
  );

async function showSecret(session: Session, result: WebhookWithSecret): Promise<void> {
  await session.show(result, fields({ ...result.webhook, secret: result.secret }));
  if (!session.json) note('Keep the secret now: it is not shown again.');
}

export function addWebhooks(program: Command): void {
  const webhooks = program.command('webhooks').description("manage an org's endpoints");

  const flagsAtCreation = webhookOptions.filter(({ name }) => name !== 'url');
  // A `--no-` flag turns down one of the installation's defaults.
  withClearingFlags(withSettingFlags(webhooks.command('create <url>'), flagsAtCreation), flagsAtCreation)
    .description("register an endpoint; a setting that is not given takes the installation's default")
    .addOption(secretOption())
    .option('--disabled', 'send it nothing until it is enabled')
    .addOption(keyOption())
    .action(
      async (
        url: string,
        { secret, disabled, idempotencyKey, ...flags }: FlagValues & Keyed,
        command: Command,
      ) => {
        const session = new Session(command);
        const webhook = { ...toSettings(flagsAtCreation, flags), url, secret, disabled } as NewWebhook;
        await showSecret(session, await session.hookline.webhooks.create(webhook, { idempotencyKey }));
      },
    );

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
    .addOption(limitOption())
    .action(async ({ state, limit }: { state?: TroubleState; limit: number }, command: Command) => {
      const session = new Session(command);
      const troubled = session.hookline.webhooks.listTroubled({ state, pageSize: pageSizeFor(limit) });
      await session.list(troubled, troubleColumns, limit);
    });

  webhooks
    .command('get <id>')
    .description('show an endpoint')
    .action(async (id: string, _: unknown, command: Command) => {
      const session = new Session(command);
      await session.show(await session.hookline.webhooks.get(id));
    });

  for (const [call, description] of Object.entries(switches)) {
    webhooks
      .command(`${call} <id>`)
      .description(description)
      .addOption(keyOption())
      .action(async (id: string, keyed: Keyed, command: Command) => {
        const session = new Session(command);
        await session.show(await session.hookline.webhooks[call as keyof typeof switches](id, keyed));
      });
  }

  webhooks
    .command('pause <id>')
    .description("make an endpoint's deliveries wait; they spend no attempt")
    .addOption(pauseEndOption())
    .addOption(keyOption())
    .action(async (id: string, { until, ...keyed }: PauseOptions, command: Command) => {
      const session = new Session(command);
      await session.show(await session.hookline.webhooks.pause(id, { until }, keyed));
    });

  withClearingFlags(withSettingFlags(webhooks.command('update <id>'), webhookOptions), webhookOptions)
    .description('change the settings that are given; a list replaces the whole list')
    .addOption(keyOption())
    .action(async (id: string, { idempotencyKey, ...flags }: FlagValues & Keyed, command: Command) => {
      if (Object.keys(flags).length === 0)
        throw new Error('Nothing to change. See: hookline webhooks update --help');
      const session = new Session(command);
      const changes = toSettings(webhookOptions, flags);
      await session.show(await session.hookline.webhooks.update(id, changes, { idempotencyKey }));
    });

  webhooks
    .command('delete <id>')
    .description('delete an endpoint; its pending deliveries fail')
    .addOption(keyOption())
    .action(async (id: string, keyed: Keyed, command: Command) => {
      const session = new Session(command);
      await session.hookline.webhooks.delete(id, keyed);
      await session.show({}, [`Deleted ${id}.`]);
    });

  webhooks
    .command('rotate-secret <id>')
    .description('replace the signing secret')
    .option(
      '--overlap <duration>',
      'how long the old secret signs too, up to 7d; 0 ends all earlier secrets (default: 1d)',
      seconds,
    )
    .addOption(secretOption())
    .addOption(keyOption())
    .action(async (id: string, { overlap, secret, ...keyed }: RotateOptions, command: Command) => {
      const session = new Session(command);
      await showSecret(
        session,
        await session.hookline.webhooks.rotateSecret(id, { overlapSeconds: overlap, secret }, keyed),
      );
    });

  webhooks
    .command('test <id>')
    .description('send an example now, marked as a test; exits 1 unless the endpoint answers 2xx')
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
