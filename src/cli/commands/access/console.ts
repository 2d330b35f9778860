import { Option, type Command } from 'commander';
import { keyOption, type Keyed } from '../../input/idempotency-key.js';
import { seconds } from '../../input/values.js';
import { Session } from '../../session.js';
import { hideDataOption } from './hide-data.js';

interface Options extends Keyed {
  ttl?: number;
  readOnly?: true;
  hideData?: true;
  actor?: string;
  endAll?: true;
}

/** HOOKLINE_KEY is usually an org's, so the admin key's own variable goes before it. */
function adminSession(command: Command): Session {
  const hasKeyFlag = command.getOptionValueSourceWithGlobals('key') === 'cli';
  const key = hasKeyFlag ? undefined : process.env.HOOKLINE_ADMIN_KEY?.trim();
  return new Session(command, key ? { key } : {});
}

export function addConsole(program: Command): void {
  program
    .command('console')
    .description("print a link to the operator's console (admin key)")
    .option('--ttl <duration>', 'how long it works, up to 1d (default: 1h)', seconds)
    .option('--read-only', 'the link may look but change nothing')
    .addOption(hideDataOption())
    .option('--actor <label>', 'who it is for; the audit trail names them beside each change and read')
    .addOption(
      new Option('--end-all', 'end every console link instead').conflicts([
        'ttl',
        'readOnly',
        'hideData',
        'actor',
      ]),
    )
    .addOption(keyOption())
    .addHelpText(
      'after',
      '\nThe admin key comes from --key, or else HOOKLINE_ADMIN_KEY, or else HOOKLINE_KEY.',
    )
    .action(async ({ ttl, readOnly, hideData, actor, endAll, ...keyed }: Options, command: Command) => {
      const session = adminSession(command);
      const { consoleLinks } = session.hookline;
      if (endAll) {
        await consoleLinks.deleteAll(keyed);
        return session.show({}, ['Every console link has ended.']);
      }
      const link = await consoleLinks.create({ ttlSeconds: ttl, readOnly, hideData, actor }, keyed);
      await session.show(link, [link.url]);
    });
}
