import type { Command } from 'commander';
import { addDeliveries } from './commands/deliveries.js';
import { addEmit } from './commands/emit.js';
import { addEventTypes } from './commands/event-types.js';
import { addEvents } from './commands/events.js';
import { addKeys } from './commands/keys.js';
import { addListen } from './commands/listen.js';
import { addOrgs } from './commands/orgs.js';
import { addPortalLink } from './commands/portal-link.js';
import { addRecover } from './commands/recover.js';
import { addReplay } from './commands/replay.js';
import { addTail } from './commands/tail.js';
import { addWebhooks } from './commands/webhooks.js';
import { addWhoami } from './commands/whoami.js';

/** The commands that call a server, under their headings in the help. */
export const clientCommands: Record<string, ((program: Command) => void)[]> = {
  'Send and watch:': [addEmit, addListen, addTail, addReplay, addRecover],
  'Manage:': [
    addWebhooks,
    addDeliveries,
    addEvents,
    addEventTypes,
    addOrgs,
    addKeys,
    addPortalLink,
    addWhoami,
  ],
};
