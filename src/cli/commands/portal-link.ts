import type { Command } from 'commander';
import { keyOption, type Keyed } from '../input/idempotency-key.js';
import { seconds } from '../input/values.js';
import { Session } from '../session.js';

interface Options extends Keyed {
  ttl?: number;
  readOnly?: true;
  actor?: string;
}

export function addPortalLink(program: Command): void {
  program
    .command('portal-link')
    .description("print a link to the org's portal")
    .option('--ttl <duration>', 'how long it works, up to 7d (default: 1h)', seconds)
    .option('--read-only', 'the link may look but change nothing')
    .option('--actor <label>', 'who it is for; the audit trail names them beside each change')
    .addOption(keyOption())
    .action(async ({ ttl, readOnly, actor, ...keyed }: Options, command: Command) => {
      const session = new Session(command);
      const link = await session.hookline.portalLinks.create({ ttlSeconds: ttl, readOnly, actor }, keyed);
      await session.show(link, [link.url]);
    });
}
