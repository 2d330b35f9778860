#!/usr/bin/env node
import { Command } from 'commander';
import { packageVersion } from '../support/package-version.js';
import { clientCommands } from './client-commands.js';
import { repeatAdvice } from './input/idempotency-key.js';
import { globalOptions } from './session.js';
import { errorLines } from './terminal/error-lines.js';
import { withFlagNames } from './terminal/field-names.js';
import { note } from './terminal/output.js';

const BLOCKED_OUTPUT_MS = 5000;

const program = new Command('hookline')
  .description("Signs, delivers, retries and records your product's webhooks.")
  .version(packageVersion)
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text) => note(...text.trimEnd().split('\n')) });
for (const option of globalOptions) program.addOption(option);

/** These load the server and MongoDB, so each imports its code only when it runs. */
function addOperatorCommand(name: string, description: string, run: () => Promise<unknown>): void {
  program
    .command(name)
    .description(description)
    .configureHelp({ showGlobalOptions: false })
    .addHelpText(
      'after',
      '\nIts settings are environment variables, such as MONGODB_URI and HOOKLINE_GRPC_PORT.',
    )
    .action(async () => {
      const given = globalOptions.find(
        (option) => program.getOptionValueSource(option.attributeName()) === 'cli',
      );
      if (given)
        throw new Error(`${name} takes no --${given.name()}: its settings are environment variables.`);
      await run();
    });
}

program.commandsGroup('Run the service:');
addOperatorCommand('serve', 'run the gRPC server, the worker and the gateway', async () => {
  // Node opens a module's imports all at once. In stages the server also loads under a limit of 256 open files.
  await import('../app/create-context.js');
  await import('../api/server.js');
  return (await import('./commands/server/serve.js')).serve();
});
addOperatorCommand('rekey', 're-encrypt stored secrets under HOOKLINE_ENCRYPTION_KEY', async () =>
  (await import('./commands/server/rekey.js')).rekey(),
);
addOperatorCommand('shard', 'apply the shard keys to a sharded cluster', async () =>
  (await import('./commands/server/shard.js')).shard(),
);
for (const [heading, commands] of Object.entries(clientCommands)) {
  program.commandsGroup(heading);
  for (const add of commands) add(program);
}
program.helpCommand(true);

let running = program;
program.hook('preAction', (_, command) => void (running = command));

try {
  await program.parseAsync();
} catch (error) {
  // A reader such as `head` has seen enough.
  if ((error as NodeJS.ErrnoException).code !== 'EPIPE') {
    note(...errorLines(withFlagNames(error, running)), ...repeatAdvice(error, running));
  }
  // Whatever the command left open must not keep the process alive, but the message must get out first.
  process.stderr.write('', () => process.exit(1));
  setTimeout(() => process.exit(1), BLOCKED_OUTPUT_MS);
}
