// The importers load their code only when they run, so that no other command starts slower for them.
import { Option, type Command } from 'commander';
import type { Access } from '../import/access.js';
import type { Source } from '../import/items.js';
import type { Choices } from '../import/taking.js';
import { interruption } from '../terminal/interrupt.js';

interface ImportOptions extends Choices {
  from?: 'svix';
  url?: string;
  dryRun?: true;
}

type OpenSource = (signal: AbortSignal, access: Access) => Promise<Source>;

const dryRunOption = () => new Option('--dry-run', 'change nothing, and report what would be refused');
const enforceOption = () =>
  new Option('--enforce', 'have new types refuse an emit that misfits their schema, and not only warn');

async function importFrom(open: OpenSource, command: Command): Promise<void> {
  const [{ openAccess }, { runImport }] = await Promise.all([
    import('../import/access.js'),
    import('../import/run.js'),
  ]);
  const access = await openAccess(command);
  const signal = interruption();
  const { dryRun, update, yes, newSecrets, enforce } = command.opts<ImportOptions>();
  await runImport(access, await open(signal, access), { dryRun, update, yes, newSecrets, enforce, signal });
}

function chooseSource(
  file: string | undefined,
  { from, url, enforce, update, yes }: ImportOptions,
): OpenSource {
  if (yes && !update) throw new Error('--yes goes with --update.');
  if (!from) {
    if (url !== undefined) throw new Error('--url goes with --from svix.');
    if (enforce) throw new Error('--enforce goes with --from svix. A line has its own "validation".');
    if (file === undefined && process.stdin.isTTY) throw new Error('Name a file, or pipe one in.');
    return async (signal, { orgId }) =>
      (await import('../import/file/source.js')).fileSource(file ?? '-', orgId, signal);
  }
  const token = process.env.SVIX_AUTH_TOKEN?.trim();
  if (file !== undefined) throw new Error('Give a file or --from svix, not both.');
  if (!url || !/^https?:\/\//i.test(url))
    throw new Error("--url: give the address of Svix's API, such as https://api.eu.svix.com");
  if (!token || /[^!-~]/.test(token))
    throw new Error('Set SVIX_AUTH_TOKEN to a token of the Svix environment.');
  return async (signal, { orgId }) =>
    (await import('../import/svix/source.js')).svixSource(url, token, orgId, signal);
}

export function addImport(program: Command): void {
  program
    .command('import [file]')
    .description('make orgs, event types and endpoints from JSON Lines, CSV or a Svix server')
    .addOption(
      new Option('--from <sender>', 'read a server, with the token in SVIX_AUTH_TOKEN').choices(['svix']),
    )
    .option('--url <url>', "the address of that server's API")
    .option('--update', 'also change what exists to match, secrets included, and print the differences')
    .option('--yes', "with --update: agree to shorten an org's retention, which removes events for good")
    .option('--new-secrets', 'make an endpoint that has no secret active, with a new one, and not disabled')
    .addOption(enforceOption())
    .addOption(dryRunOption())
    .addHelpText(
      'after',
      '\nHOOKLINE_KEY registers the endpoints and needs webhook:manage. HOOKLINE_ADMIN_KEY makes the orgs and event types.',
    )
    .action((file: string | undefined, options: ImportOptions, command: Command) =>
      importFrom(chooseSource(file, options), command),
    );
}

export function addOpenApiImport(types: Command): void {
  types
    .command('import <file>')
    .description("add or update the types of an OpenAPI document's webhooks and callbacks, from JSON or YAML")
    .addOption(enforceOption())
    .addOption(dryRunOption())
    .action((file: string, _: unknown, command: Command) =>
      importFrom(
        async (signal) => (await import('../import/openapi/source.js')).openApiSource(file, signal),
        command,
      ),
    );
}
