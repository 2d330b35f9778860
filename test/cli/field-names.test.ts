import { expect, test } from '@jest/globals';
import { Command } from 'commander';
import { HooklineError } from '../../clients/typescript/src/errors.js';
import { clientCommands } from '../../src/cli/client-commands.js';
import { globalOptions } from '../../src/cli/session.js';
import { withFlagNames } from '../../src/cli/terminal/field-names.js';
import { methods } from '../../src/contract/descriptors.js';

const program = new Command();
for (const option of globalOptions) program.addOption(option);
for (const add of Object.values(clientCommands).flat()) add(program);

const commandAt = (words) =>
  words.split(' ').reduce((parent, word) => parent.commands.find((each) => each.name() === word), program);

function labelOf(words, path) {
  const error = new HooklineError('validation_failed', `${path}: is wrong`, [{ path, message: 'is wrong' }]);
  return withFlagNames(error, commandAt(words)).message.replace(': is wrong', '');
}

const commandOfCall = {
  CreateOrg: 'orgs create',
  ListOrgs: 'orgs list',
  GetOrg: 'orgs get',
  UpdateOrg: 'orgs update',
  DeleteOrg: 'orgs delete',
  RestoreOrg: 'orgs restore',
  PurgeDeletedOrg: 'orgs purge',
  CreateKey: 'keys create',
  ListKeys: 'keys list',
  UpdateKey: 'keys update',
  RevokeKey: 'keys revoke',
  CreatePortalLink: 'portal-link',
  EmitEvent: 'emit',
  ListEvents: 'events list',
  GetEvent: 'events get',
  StreamEvents: 'listen',
  CreateEventType: 'event-types create',
  ListEventTypes: 'event-types list',
  GetEventType: 'event-types get',
  UpdateEventType: 'event-types update',
  DeleteEventType: 'event-types delete',
  CreateWebhook: 'webhooks create',
  ListWebhooks: 'webhooks list',
  GetWebhook: 'webhooks get',
  UpdateWebhook: 'webhooks update',
  DeleteWebhook: 'webhooks delete',
  EnableWebhook: 'webhooks enable',
  DisableWebhook: 'webhooks disable',
  RotateWebhookSecret: 'webhooks rotate-secret',
  TestWebhook: 'webhooks test',
  GetWebhookStats: 'webhooks stats',
  ReplayWebhook: 'replay',
  RecoverWebhook: 'recover',
  ListDeliveries: 'deliveries list',
  GetDelivery: 'deliveries get',
  StreamAttempts: 'tail',
  PauseOrg: 'orgs pause',
  ResumeOrg: 'orgs resume',
  RollKey: 'keys roll',
  ListEventDeliveries: 'trace',
  CancelEvent: 'events cancel',
  EraseEvent: 'events erase',
  PauseWebhook: 'webhooks pause',
  ResumeWebhook: 'webhooks resume',
  RetryDelivery: 'deliveries retry',
  SkipDelivery: 'deliveries skip',
  ListUsage: 'usage',
  PauseSending: 'sending pause',
  ResumeSending: 'sending resume',
  ListOperations: 'operations list',
  GetOperation: 'operations get',
  StopOperation: 'operations stop',
  ListTroubledWebhooks: 'webhooks troubled',
  GetOverview: 'overview',
  ListAuditEntries: 'audit',
  CreateConsoleLink: 'console',
  DeleteConsoleLinks: 'console',
  RotateWebhookPullToken: 'webhooks rotate-pull-token',
  PreviewTransform: 'webhooks preview',
};
const callsOfNoSingleCommand = ['GetCaller', 'BatchEmitEvents', 'GetRecovery', 'CreateOperation'];
const callsOfTheConsumer = ['PullMessages', 'AckMessages'];
const filledByTheClient = ['page_size', 'page_token', 'update_mask', 'given_mask'];
const calls = methods.filter(
  ({ name }) => ![...callsOfNoSingleCommand, ...callsOfTheConsumer].includes(name),
);

test('every field that a user fills is named by a flag or an argument', () => {
  const unnamed = calls.flatMap(({ name, input }) =>
    input.fields
      .filter((field) => !filledByTheClient.includes(field.name))
      .flatMap(({ name, message }) =>
        name === 'settings' ? message.fields.map((member) => `settings.${member.name}`) : name,
      )
      .filter((path) => !/^(--|<)/.test(labelOf(commandOfCall[name], path)))
      .map((path) => `${name}.${path}`),
  );
  expect(unnamed).toEqual([]);
});

test('every command that changes something takes an idempotency key, and no other does', () => {
  // `events list` has that flag to search by, and so with no default.
  const takesKey = ({ name }) =>
    commandAt(commandOfCall[name]).options.some(
      ({ long, defaultValue }) => long === '--idempotency-key' && defaultValue,
    );
  const namesOf = (list) => list.map(({ name }) => name);
  expect(namesOf(calls.filter(takesKey))).toEqual(
    namesOf(calls).filter((name) => !/^(Get|List|Stream|Preview)/.test(name)),
  );
});

test.each([
  ['bulk resend', 'filter.webhook_id', '--webhook'],
  ['bulk resend', 'filter.since', '--since'],
  ['bulk enable', 'filter.disabledReason', '--disabled-reason'],
  ['bulk enable', 'key_id', '--key-id'],
  ['deliveries list', 'event_type', '--event-type'],
  ['deliveries list', 'event_id', '--event'],
  ['deliveries list', 'status_code', '--status-code'],
  ['deliveries list', 'id', '<webhook-id>'],
  ['events list', 'type', '--event-type'],
  ['keys create', 'expires_at', '--expires'],
  ['portal-link', 'ttl_seconds', '--ttl (in seconds)'],
  ['webhooks create', 'url', '<url>'],
  ['webhooks update', 'url', '--url'],
  ['webhooks update', 'headers.X_Token', '--header at X_Token'],
  ['webhooks update', 'filter_json.user_id.gte', '--filter at user_id.gte'],
  ['webhooks update', 'tls.client_key', '--tls-client-key-file'],
  ['webhooks update', 'auth.oauth2.token_url', '--oauth2-token-url'],
  ['webhooks update', 'auth.oauth2.scopes[0]', '--oauth2-scope'],
  ['webhooks update', 'auth', '--auth'],
  ['webhooks update', 'batch.max_wait_ms', '--batch-max-wait-ms'],
  ['webhooks update', 'ordered_by_key', '--ordered-by-key'],
  ['orgs update', 'settings.retry_schedule', '--retry-schedule'],
  ['webhooks create', 'secret', '--secret'],
  ['webhooks preview', 'event_id', '--event'],
  ['emit', 'data_json.line_items[0]', '<data> at line_items[0]'],
])('in %s, %s is %s', (words, path, label) => {
  expect(labelOf(words, path)).toBe(label);
});
