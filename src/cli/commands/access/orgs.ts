import type { Command } from 'commander';
import type { Org } from '../../../../clients/typescript/src/index.js';
import { keyOption, type Keyed } from '../../input/idempotency-key.js';
import { condition, limitOption, pageSizeFor } from '../../input/values.js';
import { Session } from '../../session.js';
import { yesOption } from '../../terminal/confirm.js';
import { fields, membersOf, type Columns } from '../../terminal/layout.js';
import { shellWord } from '../../terminal/shell-word.js';
import { pauseEndOption, pauseState, type PauseOptions } from '../operations/pauses.js';
import { settingChanges, settingsAfter, withSettingFlags, type SettingFlags } from './org-setting-flags.js';
import { confirmShorterRetention } from './shorter-retention.js';

type Options = Keyed & SettingFlags & { name?: string; yes?: true };

interface ListOptions {
  search?: string;
  deleted?: true;
  limit: number;
}

const liveColumns: Columns<Org> = {
  ID: (org) => org.id,
  CREATED: (org) => org.createdAt,
  PAUSED: (org) => org.pausedAt,
  NAME: (org) => org.name,
};

const deletedColumns: Columns<Org> = {
  ID: (org) => org.id,
  DELETION: (org) => org.deletionId,
  DELETED: (org) => org.deletedAt,
  'KEPT UNTIL': (org) => org.purgeAt,
  NAME: (org) => org.name,
};

function show(session: Session, org: Org): Promise<void> {
  const { settings, ...rest } = org;
  return session.show(org, fields({ ...rest, ...membersOf('settings', settings) }));
}

async function create(id: string | undefined, options: Options, command: Command): Promise<void> {
  const { name, idempotencyKey } = options;
  const session = new Session(command);
  const settings = settingsAfter(settingChanges(options));
  await show(session, await session.hookline.orgs.create({ id, name, settings }, { idempotencyKey }));
}

async function update(id: string, options: Options, command: Command): Promise<void> {
  const { name, yes, idempotencyKey } = options;
  const settings = settingChanges(options);
  if (name === undefined && !settings) throw new Error('Nothing to change. See: hookline orgs update --help');
  const session = new Session(command, { org: id });
  if (settings) await confirmShorterRetention(session, id, settings, { yes });
  await show(session, await session.hookline.orgs.update(id, { name, settings }, { idempotencyKey }));
}

export function addOrgs(program: Command): void {
  const orgs = program.command('orgs').description('manage orgs, the customers of your product (admin key)');

  withSettingFlags(orgs.command('create').option('--name <name>', 'a name for people'))
    .description('create an org (without settings, also a service key with org:create)')
    .argument('[id]', 'your own id for the customer (default: generated)')
    .addOption(keyOption())
    .action(create);

  orgs
    .command('list')
    .description('list orgs, newest first')
    .option('--search <text>', 'only those whose id or name holds this, in any case', condition)
    .option('--deleted', 'list the deleted orgs that can still be restored instead')
    .addOption(limitOption())
    .action(async ({ search, deleted, limit }: ListOptions, command: Command) => {
      const session = new Session(command);
      await session.list(
        session.hookline.orgs.list({ search, deleted, pageSize: pageSizeFor(limit) }),
        deleted ? deletedColumns : liveColumns,
        limit,
      );
    });

  orgs
    .command('get <id>')
    .description('show an org, with the settings that it has of its own')
    .action(async (id: string, _: unknown, command: Command) => {
      const session = new Session(command);
      await show(session, await session.hookline.orgs.get(id));
    });

  withSettingFlags(orgs.command('update <id>').option('--name <name>', 'a name for people'))
    .description('change the name or the settings that are given; it asks before it shortens retention')
    .addOption(yesOption())
    .addOption(keyOption())
    .action(update);

  orgs
    .command('rename <id> <name>')
    .description("change an org's name; its id stays")
    .addOption(keyOption())
    .action(async (id: string, name: string, keyed: Keyed, command: Command) => {
      const session = new Session(command);
      await show(session, await session.hookline.orgs.update(id, { name }, keyed));
    });

  orgs
    .command('pause <id>')
    .description("make all the org's deliveries wait")
    .addOption(pauseEndOption())
    .addOption(keyOption())
    .action(async (id: string, { until, ...keyed }: PauseOptions, command: Command) => {
      const session = new Session(command);
      const org = await session.hookline.orgs.pause(id, { until }, keyed);
      await session.show(org, [`${id} is ${pauseState(org)}.`]);
    });

  orgs
    .command('resume <id>')
    .description("lift the org's pause; any other stays")
    .addOption(keyOption())
    .action(async (id: string, keyed: Keyed, command: Command) => {
      const session = new Session(command);
      await session.show(await session.hookline.orgs.resume(id, keyed), [`Resumed ${id}.`]);
    });

  orgs
    .command('delete <id>')
    .description('delete an org with its keys, endpoints, events and deliveries')
    .option('--yes', 'confirm it; nothing is deleted without this')
    .addOption(keyOption())
    .action(async (id: string, { yes, ...keyed }: Keyed & { yes?: true }, command: Command) => {
      if (!yes)
        throw new Error(`This deletes ${id} with all its keys, endpoints and events. Add --yes to go ahead.`);
      const session = new Session(command);
      await session.hookline.orgs.delete(id, keyed);
      await session.show({}, [`Deleted ${id}.`]);
    });

  orgs
    .command('restore <id>')
    .description('bring a deleted org back, paused, while HOOKLINE_ORG_GRACE keeps it')
    .option('--deletion-id <id>', 'which of those that had this id (default: the latest)', condition)
    .addOption(keyOption())
    .action(
      async (id: string, { deletionId, ...keyed }: Keyed & { deletionId?: string }, command: Command) => {
        const session = new Session(command);
        const org = await session.hookline.orgs.restore(id, { deletionId }, keyed);
        await session.show(org, [
          `Restored ${id}. It is paused until you run: hookline orgs resume ${shellWord(id)}`,
        ]);
      },
    );

  orgs
    .command('purge <deletion-id>')
    .description("remove a deleted org's rows now, so that it cannot be restored")
    .option('--yes', 'confirm it; nothing is removed without this')
    .addOption(keyOption())
    .action(async (deletionId: string, { yes, ...keyed }: Keyed & { yes?: true }, command: Command) => {
      if (!yes) throw new Error(`This removes the org of ${deletionId} for good. Add --yes to go ahead.`);
      const session = new Session(command);
      await session.hookline.orgs.purge(deletionId, keyed);
      await session.show({}, [`Purged ${deletionId}.`]);
    });
}
