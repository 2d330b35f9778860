#!/usr/bin/env node
import { Command } from 'commander';

const program = new Command('hookline').description('Sends your product’s webhooks.');

// These load the server and MongoDB, so they are imported only when they run.
program.commandsGroup('Operating the service:');
program
  .command('serve')
  .description('run the gRPC server, the worker and the gateway')
  .action(async () => {
    await (await import('./commands/serve.js')).serve();
  });
program
  .command('rekey')
  .description('re-encrypt stored secrets under HOOKLINE_ENCRYPTION_KEY')
  .action(async () => {
    await (await import('./commands/rekey.js')).rekey();
  });
program
  .command('shard')
  .description('apply the shard keys to a sharded cluster')
  .action(async () => {
    await (await import('./commands/shard.js')).shard();
  });

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Error ? error.message : String(error));
  process.exit(1);
}
