// The commands that set an endpoint's options and secrets.
import { Option, type Command } from 'commander';
import type { NewWebhook, Webhook } from '../../../../clients/typescript/src/index.js';
import { webhookOptions, type OptionField } from '../../../contract/gen/webhook-options.js';
import { secretOfFile } from '../../input/files.js';
import { keyOption, type Keyed } from '../../input/idempotency-key.js';
import { condition, seconds } from '../../input/values.js';
import { Session } from '../../session.js';
import { usingFlag } from '../../terminal/field-names.js';
import { note } from '../../terminal/output.js';
import { withBatch, withBatchFlags } from './batch-flags.js';
import { withCredentialFlags, withCredentials } from './credential-flags.js';
import { toSettings, withClearingFlags, withSettingFlags, type FlagValues } from './webhook-settings.js';
import { webhookLines } from './webhook-text.js';

interface SecretOptions extends Keyed {
  secret?: string;
  secretFile?: string;
  allowShortSecret?: true;
}

type UpdateOptions = FlagValues & Keyed & { etag?: string };

function withOptionFlags(command: Command, fields: OptionField[]): Command {
  withBatchFlags(withSettingFlags(command, fields));
  return withClearingFlags(withCredentialFlags(command, fields), fields);
}

async function settingsOf(fields: OptionField[], flags: FlagValues, readStored?: () => Promise<Webhook>) {
  return withCredentials(
    fields,
    await withBatch(toSettings(fields, flags), flags, readStored),
    flags,
    readStored,
  );
}

function withSecretFlags(command: Command): Command {
  return command
    .option(
      '--secret <secret>',
      'a secret that the receiver has already, whsec_ or plain text (default: a new one)',
    )
    .addOption(new Option('--secret-file <file>', 'the same from a file').conflicts('secret'))
    .option('--allow-short-secret', 'take a secret of under 16 characters');
}

function secretOf({ secret, secretFile }: SecretOptions): string | undefined {
  return secretFile === undefined ? secret : usingFlag('--secret-file', () => secretOfFile(secretFile));
}

async function showWithSecrets(
  session: Session,
  result: { webhook: Webhook; secret?: string; pullToken?: string },
): Promise<void> {
  const { webhook, secret, pullToken } = result;
  await session.show(result, webhookLines(webhook, { secret, pullToken }));
  if (session.json) return;
  if (secret) note('Keep the secret now: it is not shown again.');
  if (pullToken) note('Keep the pull token now: it is not shown again. It is the key of `hookline pull`.');
}

export function addCreate(webhooks: Command): void {
  const fields = webhookOptions.filter(({ name }) => name !== 'url');
  // A `--no-` flag turns down one of the installation's defaults.
  withSecretFlags(withOptionFlags(webhooks.command('create'), fields))
    .description("register an endpoint; a setting that is not given takes the installation's default")
    .argument('[url]', 'where requests go; none with --pull or a destination')
    .option('--disabled', 'send it nothing until it is enabled')
    .addOption(keyOption())
    .action(async (url: string | undefined, flags: FlagValues & SecretOptions, command: Command) => {
      const { allowShortSecret, disabled, idempotencyKey } = flags;
      const settings = await settingsOf(fields, flags);
      const webhook = { ...settings, url, secret: secretOf(flags), allowShortSecret, disabled } as NewWebhook;
      const session = new Session(command);
      await showWithSecrets(session, await session.hookline.webhooks.create(webhook, { idempotencyKey }));
    });
}

export function addUpdate(webhooks: Command): void {
  const fields = webhookOptions.filter(({ name }) => name !== 'pull');
  withOptionFlags(webhooks.command('update <id>'), fields)
    .description('change the settings that are given; a list replaces the whole list')
    .option('--etag <etag>', 'fail if the endpoint has been changed since it had this etag', condition)
    .addOption(keyOption())
    .action(async (id: string, { idempotencyKey, etag, ...flags }: UpdateOptions, command: Command) => {
      if (Object.keys(flags).length === 0)
        throw new Error('Nothing to change. See: hookline webhooks update --help');
      const session = new Session(command);
      const readStored = () => session.hookline.webhooks.get(id);
      const changes = await settingsOf(fields, flags, readStored);
      const webhook = await session.hookline.webhooks.update(id, { ...changes, etag }, { idempotencyKey });
      await session.show(webhook, webhookLines(webhook));
    });
}

export function addRotations(webhooks: Command): void {
  withSecretFlags(webhooks.command('rotate-secret <id>'))
    .description('replace the signing secret')
    .option(
      '--overlap <duration>',
      'how long the old secret signs too, up to 7d; 0 ends all earlier secrets (default: 1d)',
      seconds,
    )
    .addOption(keyOption())
    .action(async (id: string, options: SecretOptions & { overlap?: number }, command: Command) => {
      const { overlap, allowShortSecret, idempotencyKey } = options;
      const rotation = { overlapSeconds: overlap, secret: secretOf(options), allowShortSecret };
      const session = new Session(command);
      await showWithSecrets(
        session,
        await session.hookline.webhooks.rotateSecret(id, rotation, { idempotencyKey }),
      );
    });

  webhooks
    .command('rotate-pull-token <id>')
    .description("replace a pull endpoint's token; the old one stops working at once")
    .addOption(keyOption())
    .action(async (id: string, keyed: Keyed, command: Command) => {
      const session = new Session(command);
      await showWithSecrets(session, await session.hookline.webhooks.rotatePullToken(id, keyed));
    });
}
