import { Option, type Command } from 'commander';
import { refuseMisspeltVariables } from '../../../app/settings/variable-names.js';
import { DAY, SECOND } from '../../../rules/time.js';
import { integer, seconds } from '../../input/values.js';
import { openOutbox } from '../../relay/open-outbox.js';
import { OUTBOX, type Outbox } from '../../relay/outbox.js';
import { isQueueUri, openQueue } from '../../relay/queue/open-queue.js';
import type { SetAsideRow, Source } from '../../relay/source.js';
import { Session } from '../../session.js';
import { interruption } from '../../terminal/interrupt.js';
import { jsonLine } from '../../terminal/json-line.js';
import { table } from '../../terminal/layout.js';
import { count, print } from '../../terminal/output.js';

interface RelayOptions {
  from?: string;
  queue?: string;
  setAsideTo?: string;
  init?: true;
  grant?: string[];
  poll: number;
  metricsHost: string;
  metricsPort?: number;
  json?: true;
}

const optionsOf = (command: Command) => command.optsWithGlobals<RelayOptions>();

function uriOf(command: Command): string {
  const uri = optionsOf(command).from?.trim();
  if (!uri) throw new Error('No outbox or queue: set HOOKLINE_RELAY_FROM or pass --from.');
  return uri;
}

function sourceOf(command: Command): Promise<Source> {
  const uri = uriOf(command);
  return isQueueUri(uri) ? openQueue(uri, optionsOf(command)) : openOutbox(uri);
}

async function using<Opened extends Source>(
  opening: Promise<Opened>,
  work: (source: Opened) => Promise<void>,
): Promise<void> {
  const source = await opening;
  await work(source).finally(() => source.close());
}

async function relay(command: Command): Promise<never> {
  const { poll, metricsHost, metricsPort } = optionsOf(command);
  const pollMs = poll * SECOND;
  if (pollMs === 0 || pollMs > DAY) throw new Error('--poll: must be from 1s to 1d');
  const { hookline, orgId } = new Session(command);
  if (orgId) throw new Error('relay takes no --org or HOOKLINE_ORG: each row or message names its own org.');
  const signal = interruption();
  const { runRelay } = await import('../../relay/run-relay.js');
  await runRelay(await sourceOf(command), hookline, { pollMs, metricsHost, metricsPort }, signal);
  // A connection to a source that has gone silent would keep the process alive.
  process.exit(0);
}

async function init(outbox: Outbox, command: Command): Promise<void> {
  const { grant, json } = optionsOf(command);
  const { writers } = await outbox.init(grant);
  if (json) return print(jsonLine({ outbox: OUTBOX, writers }));
  await print(`${OUTBOX} is ready.`);
  if (!writers?.length) return;
  await print(`Besides its owner and superusers, these roles can write it: ${writers.join(', ')}.`);
  if (!grant) await print('A writer can have any org sent an event. --grant names the roles to keep.');
}

function roles(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((role) => role.trim())];
}

function checkSettings(command: Command): void {
  refuseMisspeltVariables(process.env);
  const { grant, init, queue, setAsideTo } = optionsOf(command);
  if (grant && !init) throw new Error('--grant: goes with --init');
  if (isQueueUri(uriOf(command))) {
    if (init) throw new Error('--init: goes with an outbox. The relay makes no queue.');
    if (command.getOptionValueSource('poll') === 'cli') throw new Error('--poll: goes with an outbox');
  } else if (queue !== undefined || setAsideTo !== undefined) {
    throw new Error(
      '--queue and --set-aside-to: go with an amqp:// or amqps:// URI, or the URL of an SQS queue',
    );
  }
}

async function listSetAside(source: Source, command: Command): Promise<void> {
  const rows: SetAsideRow[] = [];
  const { json } = optionsOf(command);
  for await (const row of source.listSetAside()) {
    if (json) await print(jsonLine(row));
    else rows.push(row);
  }
  if (json) return;
  const lines = table(rows, {
    ID: (row) => row.id,
    ORG: (row) => row.orgId,
    'SET ASIDE': (row) => row.setAsideAt,
    REASON: (row) => row.reason,
  });
  for (const line of lines) await print(line);
}

async function requeue(source: Source, ids: string[], command: Command): Promise<void> {
  const { all = false } = command.opts<{ all?: true }>();
  const { row } = source.words;
  if (all === ids.length > 0) throw new Error(`Give either the ids of ${row}s or --all.`);
  const queued = await source.requeue(all ? 'all' : ids);
  await print(optionsOf(command).json ? jsonLine({ queued }) : `Queued ${count(queued, row)} again.`);
  const missing = new Set(ids).size - queued;
  if (missing > 0) throw new Error(`${count(missing, 'id names', 'ids name')} no ${row} that is set aside.`);
}

export function addRelay(program: Command): void {
  const command = program
    .command('relay')
    .description(
      'emit the rows of a PostgreSQL or MongoDB outbox, or the messages of a RabbitMQ or SQS queue',
    )
    .addOption(
      new Option(
        '--from <uri>',
        'the database, broker or SQS queue; other users can see a flag, so prefer the variable',
      ).env('HOOKLINE_RELAY_FROM'),
    )
    .option('--queue <name>', 'the RabbitMQ queue to read')
    .option(
      '--set-aside-to <queue>',
      'where wrong messages go: the name of a RabbitMQ queue, or the URL of an SQS queue',
    )
    .option('--init', 'make the table or collection, and exit')
    .option(
      '--grant <roles>',
      'with --init: the PostgreSQL roles that alone may use the outbox, beside its owner',
      roles,
    )
    .addOption(
      new Option('--poll <duration>', "how often to look for rows that MongoDB's change stream has missed")
        .argParser(seconds)
        .default(5, '5s'),
    )
    .option('--metrics-port <port>', 'serve /metrics, /healthz and /readyz', integer)
    .option('--metrics-host <host>', 'the address to serve them on', '127.0.0.1')
    .hook('preAction', checkSettings)
    .action(() =>
      optionsOf(command).init
        ? using(openOutbox(uriOf(command)), (outbox) => init(outbox, command))
        : relay(command),
    );
  command
    .command('set-aside')
    .description('list the rows or messages that were set aside, with their reasons')
    .action(() => using(sourceOf(command), (source) => listSetAside(source, command)));
  command
    .command('requeue')
    .description('queue rows or messages that were set aside again')
    .argument('[ids...]', 'their ids, as set-aside lists them')
    .option('--all', 'everything that is set aside')
    .action((ids: string[], _, self: Command) =>
      using(sourceOf(self), (source) => requeue(source, ids, self)),
    );
}
