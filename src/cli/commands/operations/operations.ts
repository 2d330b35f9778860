import type { Command } from 'commander';
import type { Operation } from '../../../../clients/typescript/src/index.js';
import { keyOption, type Keyed } from '../../input/idempotency-key.js';
import { condition, limitOption, pageSizeFor } from '../../input/values.js';
import { Session } from '../../session.js';
import { interruption } from '../../terminal/interrupt.js';
import type { Columns } from '../../terminal/layout.js';
import { actorName } from '../access/audit.js';
import { followOperation } from './operation-progress.js';
import { summary } from './operation-text.js';

const columns: Columns<Operation> = {
  ID: (operation) => operation.id,
  ACTION: ({ action, dryRun }) => (dryRun ? `${action} (dry run)` : action),
  ORG: ({ filter }) => filter.orgId ?? '(all)',
  STATUS: (operation) => operation.status,
  MATCHED: (operation) => operation.matched,
  DONE: (operation) => operation.done,
  SKIPPED: (operation) => operation.skipped,
  DELIVERED: (operation) => operation.outcome?.delivered,
  PENDING: (operation) => operation.outcome?.pending,
  FAILED: (operation) => operation.outcome?.failed,
  CREATED: (operation) => operation.createdAt,
  BY: (operation) => actorName(operation.actor),
};

export function addOperations(program: Command): void {
  const operations = program.command('operations').description('watch or stop the work that `bulk` started');

  operations
    .command('list')
    .description('list operations, newest first')
    .option('--webhook <id>', 'only those for this endpoint', condition)
    .addOption(limitOption())
    .action(async ({ webhook, limit }: { webhook?: string; limit: number }, command: Command) => {
      const session = new Session(command);
      const query = { webhookId: webhook, pageSize: pageSizeFor(limit) };
      await session.list(session.hookline.operations.list(query), columns, limit);
    });

  operations
    .command('get <id>')
    .description('show an operation')
    .action(async (id: string, _: unknown, command: Command) => {
      const session = new Session(command);
      await session.show(await session.hookline.operations.get(id));
    });

  operations
    .command('wait <id>')
    .description('show its progress until it ends; exits 1 unless it completes')
    .action(async (id: string, _: unknown, command: Command) => {
      await followOperation(new Session(command), id, interruption());
    });

  operations
    .command('stop <id>')
    .description('stop an operation; what it has done stays done')
    .addOption(keyOption())
    .action(async (id: string, keyed: Keyed, command: Command) => {
      const session = new Session(command);
      const operation = await session.hookline.operations.stop(id, keyed);
      await session.show(operation, [`${id} is ${operation.status}. ${summary(operation)}`]);
    });
}
