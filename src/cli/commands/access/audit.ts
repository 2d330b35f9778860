import type { Command } from 'commander';
import type { Actor, AuditEntry, AuditQuery, FieldChange } from '../../../../clients/typescript/src/index.js';
import { condition, limitOption, pageSizeFor, pastTime } from '../../input/values.js';
import { Session } from '../../session.js';
import { oneLine } from '../../terminal/json-line.js';
import type { Columns } from '../../terminal/layout.js';

export function actorName({ kind, keyId, keyName, label }: Actor): string {
  const key = keyId ?? 'the admin key';
  const name = label ?? keyName;
  if (kind === 'admin' || kind === 'key') return name ? `${JSON.stringify(name)} (${key})` : key;
  const link = (kind === 'console' ? 'console link' : 'link') + (keyId ? ` of ${keyId}` : '');
  return label ? `${JSON.stringify(label)} (${link})` : `a ${link}`;
}

function describeChange({ field, beforeJson, afterJson = '(none)' }: FieldChange): string {
  return oneLine(`${field}: ${beforeJson === undefined ? '' : `${beforeJson} → `}${afterJson}`);
}

const columns: Columns<AuditEntry> = {
  AT: (entry) => entry.at,
  ORG: (entry) => entry.orgId,
  BY: (entry) => actorName(entry.actor),
  ACTION: (entry) => entry.action,
  RESOURCE: (entry) => entry.resourceId,
  CHANGES: (entry) => entry.changes.map(describeChange),
};

async function* readsAmong(entries: AsyncIterable<AuditEntry>): AsyncGenerator<AuditEntry, void> {
  for await (const entry of entries) if (entry.action === 'event.read') yield entry;
}

type Options = AuditQuery & { resource?: string; reads?: true; limit: number };

export function addAudit(program: Command): void {
  program
    .command('audit')
    .description("list who changed what, and which operator read events' data, newest first")
    .option('--resource <id>', 'only entries about this endpoint, key, event or other resource', condition)
    .option('--key-id <id>', 'only what this key or its links did', condition)
    .option('--reads', "only reads of events' data")
    .option('--since <time>', 'from this time, or this long ago, such as 2h', pastTime)
    .option('--until <time>', 'before this time, or this long ago', pastTime)
    .addOption(limitOption())
    .action(async ({ resource, reads, limit, ...rest }: Options, command: Command) => {
      const session = new Session(command);
      const query = { ...rest, resourceId: resource, pageSize: pageSizeFor(reads ? Infinity : limit) };
      const entries = session.hookline.audit.list(query);
      await session.list(reads ? readsAmong(entries) : entries, columns, limit);
    });
}
