import { Option, type Command } from 'commander';
import type { Theme } from '../../../../clients/typescript/src/index.js';
import { keyOption, type Keyed } from '../../input/idempotency-key.js';
import { seconds } from '../../input/values.js';
import { Session } from '../../session.js';
import { hideDataOption } from './hide-data.js';

interface Options extends Keyed {
  ttl?: number;
  readOnly?: true;
  hideData?: true;
  actor?: string;
  theme?: Theme;
  accentColor?: string;
}

const themes: Theme[] = ['light', 'dark'];

export function addPortalLink(program: Command): void {
  program
    .command('portal-link')
    .description("print a link to the org's portal")
    .option('--ttl <duration>', 'how long it works, up to 7d (default: 1h)', seconds)
    .option('--read-only', 'the link may look but change nothing')
    .addOption(hideDataOption())
    .option('--actor <label>', 'who it is for; the audit trail names them beside each change')
    .addOption(new Option('--theme <theme>', "the page's colours (default: the browser's)").choices(themes))
    .option('--accent-color <hex>', 'the colour of its buttons and links, such as 0a7d55')
    .addOption(keyOption())
    .action(async ({ ttl, idempotencyKey, ...terms }: Options, command: Command) => {
      const session = new Session(command);
      const link = await session.hookline.portalLinks.create(
        { ...terms, ttlSeconds: ttl },
        { idempotencyKey },
      );
      await session.show(link, [link.url]);
    });
}
