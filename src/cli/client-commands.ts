import type { Command } from 'commander';
import { addAudit } from './commands/audit.js';
import { addBulk } from './commands/bulk.js';
import { addConsole } from './commands/console.js';
import { addDeliveries } from './commands/deliveries.js';
import { addEmit } from './commands/emit.js';
import { addEventTypes } from './commands/event-types.js';
import { addEvents } from './commands/events.js';
import { addExport } from './commands/export.js';
import { addImport } from './commands/import.js';
import { addKeys } from './commands/keys.js';
import { addListen } from './commands/listen.js';
import { addOperations } from './commands/operations.js';
import { addOrgs } from './commands/orgs.js';
import { addOverview } from './commands/overview.js';
import { addPortalLink } from './commands/portal-link.js';
import { addPull } from './commands/pull.js';
import { addRecover } from './commands/recover.js';
import { addRelay } from './commands/relay.js';
import { addReplay } from './commands/replay.js';
import { addSending } from './commands/sending.js';
import { addTail } from './commands/tail.js';
import { addTrace } from './commands/trace.js';
import { addWebhooks } from './commands/webhooks.js';
import { addWhoami } from './commands/whoami.js';

/** The commands that call a server, under their headings in the help. */
export const clientCommands: Record<string, ((program: Command) => void)[]> = {
  'Send and watch:': [addEmit, addRelay, addListen, addPull, addTail, addReplay, addRecover],
  'In an incident:': [addConsole, addOverview, addTrace, addSending, addBulk, addOperations, addAudit],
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
  'Move in and out:': [addImport, addExport],
};
