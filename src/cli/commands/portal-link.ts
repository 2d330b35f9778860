import type { Command } from 'commander';
import { keyOption, type Keyed } from '../input/idempotency-key.js';
import { seconds } from '../input/values.js';
import { Session } from '../session.js';

export function addPortalLink(program: Command): void {
  program
    .command('portal-link')
    .description("print a link to the org's portal")
    .option('--ttl <duration>', 'how long it works, up to 7d (default: 1h)', seconds)
    .option('--read-only', 'the link may look but change nothing')
    .addOption(keyOption())
    .action(
      async ({ ttl, readOnly, ...keyed }: Keyed & { ttl?: number; readOnly?: true }, command: Command) => {
        const session = new Session(command);
        const link = await session.hookline.portalLinks.create({ ttlSeconds: ttl, readOnly }, keyed);
        await session.show(link, [link.url]);
      },
    );
}
