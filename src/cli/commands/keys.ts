import { Option, type Command } from 'commander';
import type { Key, KeyChange, Scope } from '../../../clients/typescript/src/index.js';
import { keyOption, type Keyed } from '../input/idempotency-key.js';
import { futureTime, limitOption, pageSizeFor, words } from '../input/values.js';
import { Session } from '../session.js';
import { fields, type Columns } from '../terminal/layout.js';
import { note } from '../terminal/output.js';

interface CreateOptions extends Keyed {
  scope: Scope[];
  name?: string;
  expires?: Date;
  service?: true;
}

function statusOf({ revokedAt, expiresAt }: Key): string {
  if (revokedAt) return 'revoked';
  return expiresAt && expiresAt <= new Date() ? 'expired' : 'active';
}

const columns: Columns<Key> = {
  ID: (key) => key.id,
  ORG: (key) => key.orgId ?? '(service)',
  STATUS: statusOf,
  SCOPES: (key) => key.scopes,
  EXPIRES: (key) => key.expiresAt,
  NAME: (key) => key.name,
};

const scopeOption = () =>
  new Option('--scope <scopes>', 'webhook:manage, webhook:read or event:emit; repeat it or use commas')
    .argParser(words)
    .makeOptionMandatory();

function showChange(session: Session, change: KeyChange): Promise<void> {
  return session.show(change, fields({ ...change.key, disabledWebhookIds: change.disabledWebhookIds }));
}

export function addKeys(program: Command): void {
  const keys = program.command('keys').description('manage API keys (admin key)');

  keys
    .command('create')
    .description('create a key for the org of --org, or a service key')
    .addOption(scopeOption())
    .option('--service', 'a key with no org, which may act on every org')
    .option('--name <name>', 'a name for people')
    .option('--expires <time>', 'when it stops working: a time, or a distance such as 30d', futureTime)
    .addOption(keyOption())
    .action(async ({ scope, name, expires, service, idempotencyKey }: CreateOptions, command: Command) => {
      const session = new Session(command);
      // A forgotten --org must not make a key for every org.
      if (!service && !session.orgId)
        throw new Error('Say whose key it is: --org <id>, or --service for every org.');
      if (service && session.orgId)
        throw new Error('A service key has no org: leave out --org and HOOKLINE_ORG.');
      const created = await session.hookline.keys.create(
        { scopes: scope, name, expiresAt: expires },
        { idempotencyKey },
      );
      await session.show(created, fields({ ...created.key, token: created.token }));
      if (!session.json) note('Keep the token now: it is not shown again.');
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
    .command('revoke <id>')
    .description('revoke a key and disable its endpoints')
    .addOption(keyOption())
    .action(async (id: string, keyed: Keyed, command: Command) => {
      const session = new Session(command);
      await showChange(session, await session.hookline.keys.revoke(id, keyed));
    });
}
