import { Option, type Command } from 'commander';
import type {
  Key,
  KeyChange,
  KeyWithToken,
  RevokeOptions,
  Scope,
} from '../../../../clients/typescript/src/index.js';
import { keyOption, type Keyed } from '../../input/idempotency-key.js';
import { condition, futureTime, limitOption, pageSizeFor, seconds, words } from '../../input/values.js';
import { Session } from '../../session.js';
import { fields, type Columns } from '../../terminal/layout.js';
import { count, note } from '../../terminal/output.js';
import { hideDataOption } from './hide-data.js';

interface CreateOptions extends Keyed {
  scope: Scope[];
  name?: string;
  expires?: Date;
  service?: true;
  hideData?: true;
}

function statusOf({ revokedAt, expiresAt }: Key): string {
  if (revokedAt) return 'revoked';
  return expiresAt && expiresAt <= new Date() ? 'expired' : 'active';
}

const columns: Columns<Key> = {
  ID: (key) => key.id,
  ORG: (key) => key.orgId ?? (key.scopes.includes('admin') ? '(operator)' : '(service)'),
  STATUS: statusOf,
  SCOPES: (key) => key.scopes,
  DATA: (key) => (key.hideData ? 'hidden' : undefined),
  EXPIRES: (key) => key.expiresAt,
  'LAST USED': (key) => key.lastUsedAt,
  ENDPOINTS: (key) => key.webhookCount,
  NAME: (key) => key.name,
};

const scopeOption = () =>
  new Option(
    '--scope <scopes>',
    'webhook:manage, webhook:read, event:emit, event:manage or, for a service key, org:create; repeat it or use commas. admin, alone, is for a named operator',
  )
    .argParser(words)
    .makeOptionMandatory();

function showChange(session: Session, change: KeyChange): Promise<void> {
  const { key, ...endpoints } = change;
  return session.show(change, fields({ ...key, ...endpoints }));
}

async function showToken(session: Session, result: KeyWithToken): Promise<void> {
  await session.show(result, fields({ ...result.key, token: result.token }));
  if (!session.json) note('Keep the token now: it is not shown again.');
}

export function addKeys(program: Command): void {
  const keys = program.command('keys').description('manage API keys (admin key)');

  keys
    .command('create')
    .description("create a key for the org of --org, a service key, or an operator's key")
    .addOption(scopeOption())
    .option('--service', 'a key with no org, which may act on every org')
    .option('--name <name>', 'a name for people')
    .option('--expires <time>', 'when it stops working: a time, or a distance such as 30d', futureTime)
    .addOption(hideDataOption())
    .addOption(keyOption())
    .action(async (options: CreateOptions, command: Command) => {
      const { scope, name, expires, hideData, idempotencyKey } = options;
      const service = options.service ?? scope.includes('admin');
      const session = new Session(command);
      // A forgotten --org must not make a key for every org.
      if (!service && !session.orgId)
        throw new Error('Say whose key it is: --org <id>, or --service for every org.');
      if (service && session.orgId)
        throw new Error(
          `${options.service ? 'A service' : 'An admin'} key has no org: leave out --org and HOOKLINE_ORG.`,
        );
      const created = await session.hookline.keys.create(
        { scopes: scope, name, hideData, expiresAt: expires },
        { idempotencyKey },
      );
      await showToken(session, created);
    });

  keys
    .command('list')
    .description('list keys, newest first; with --org, only those of one org')
    .addOption(limitOption())
    .action(async ({ limit }: { limit: number }, command: Command) => {
      const session = new Session(command);
      await session.list(session.hookline.keys.list({ pageSize: pageSizeFor(limit) }), columns, limit);
    });

  keys
    .command('update <id>')
    .description("replace a key's scopes; without webhook:manage its endpoints are disabled")
    .addOption(scopeOption())
    .addOption(keyOption())
    .action(async (id: string, { scope, ...keyed }: Keyed & { scope: Scope[] }, command: Command) => {
      const session = new Session(command);
      await showChange(session, await session.hookline.keys.update(id, { scopes: scope }, keyed));
    });

  keys
    .command('roll <id>')
    .description('give a key a new token; its endpoints stay active')
    .option(
      '--overlap <duration>',
      "how long the old token works too, up to 7d; 0 ends all earlier tokens and the key's links (default: 1d)",
      seconds,
    )
    .addOption(keyOption())
    .action(async (id: string, { overlap, ...keyed }: Keyed & { overlap?: number }, command: Command) => {
      const session = new Session(command);
      await showToken(session, await session.hookline.keys.roll(id, { overlapSeconds: overlap }, keyed));
    });

  keys
    .command('revoke <id>')
    .description('revoke a key, and disable its endpoints or hand them to another')
    .option(
      '--transfer-to <key-id>',
      'the key that takes its endpoints over, so that they stay active',
      condition,
    )
    .option('--dry-run', 'only show what would happen')
    .addOption(keyOption())
    .action(async (id: string, options: RevokeOptions, command: Command) => {
      const session = new Session(command);
      const revocation = await session.hookline.keys.revoke(id, options);
      await showChange(session, revocation);
      if (!options.dryRun) return;
      const disabled = count(revocation.disabledWebhookIds.length, 'endpoint');
      note(
        `This would disable ${disabled} and transfer ${revocation.transferredWebhookIds.length}. Nothing was changed.`,
      );
    });
}
