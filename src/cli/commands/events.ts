import type { Command } from 'commander';
import type { Event, EventQuery } from '../../../clients/typescript/src/index.js';
import { limitOption, pageSizeFor, pastTime } from '../input/values.js';
import { Session } from '../session.js';
import type { Columns } from '../terminal/layout.js';

const columns: Columns<Event> = {
  ID: (event) => event.id,
  TYPE: (event) => event.type,
  TIMESTAMP: (event) => event.timestamp,
};

type ListOptions = EventQuery & { eventType?: string; limit: number };

export function addEvents(program: Command): void {
  const events = program.command('events').description("read an org's events");

  events
    .command('list')
    .description('list events, newest first')
    .option('--event-type <type>', 'only this type, or those of a wildcard such as invoice.*')
    .option('--since <time>', 'stored from this time, or this long ago, such as 2h', pastTime)
    .option('--until <time>', 'stored before this time, or this long ago', pastTime)
    .addOption(limitOption())
    .action(async ({ limit, eventType, ...range }: ListOptions, command: Command) => {
      const session = new Session(command);
      const query = { ...range, type: eventType, pageSize: pageSizeFor(limit) };
      await session.list(session.hookline.events.list(query), columns, limit);
    });

  events
    .command('get <id>')
    .description('show an event with its data')
    .action(async (id: string, _: unknown, command: Command) => {
      const session = new Session(command);
      await session.show(await session.hookline.events.get(id));
    });
}
