import { readFileSync } from 'node:fs';
import { Option, type Command } from 'commander';
import { defaultAddress, parseAddress } from '../../clients/typescript/src/address.js';
import { Hookline, type StreamOptions } from '../../clients/typescript/src/index.js';
import { usingFlag } from './terminal/field-names.js';
import { interruption } from './terminal/interrupt.js';
import { jsonLine } from './terminal/json-line.js';
import { fields, table, type Columns } from './terminal/layout.js';
import { noteLimit, takeUpTo } from './terminal/limit.js';
import { note, print } from './terminal/output.js';

interface GlobalOptions {
  key?: string;
  address?: string;
  org?: string;
  ca?: string;
  json?: true;
}

export const globalOptions = [
  new Option('--key <key>', 'API key; other users can see a flag, so prefer the variable').env(
    'HOOKLINE_KEY',
  ),
  new Option('--address <address>', 'gRPC address: host:port (TLS unless loopback), https://… or http://…')
    .env('HOOKLINE_ADDRESS')
    .default(defaultAddress),
  new Option('--org <id>', 'org to act on, for a service key or the admin key').env('HOOKLINE_ORG'),
  new Option('--ca <file>', 'PEM certificates to trust').env('HOOKLINE_CA'),
  new Option('--json', 'print one JSON object a line, for scripts'),
];

/** What a client command works with: the server, and output in the form that was asked for. */
export class Session {
  readonly hookline: Hookline;
  readonly orgId: string | undefined;
  readonly json: boolean;

  constructor(command: Command, overrides: GlobalOptions = {}) {
    const { key, address, org, ca, json } = { ...command.optsWithGlobals<GlobalOptions>(), ...overrides };
    if (!key?.trim())
      throw new Error('No key: set HOOKLINE_KEY or pass --key. The first `hookline serve` prints one.');
    const { tls } = usingFlag('--address', () => parseAddress(address || defaultAddress));
    if (ca && !tls) throw new Error('--ca: needs an https:// address');
    const certificates = ca ? usingFlag('--ca', () => readFileSync(ca)) : undefined;
    this.orgId = org?.trim() || undefined;
    this.json = json ?? false;
    this.hookline = usingFlag(
      '--key',
      () =>
        new Hookline({
          key,
          address: address || undefined,
          orgId: this.orgId,
          ca: certificates,
          // Somebody is waiting, and the usual cause is a server that is not running.
          maxRetries: 2,
        }),
    );
  }

  /** One result: as JSON, or as the lines given, or field by field. */
  show(result: object, lines?: string[]): Promise<void> {
    return this.json ? print(jsonLine(result)) : print(...(lines ?? fields(result)));
  }

  async list<Item extends object>(
    items: AsyncIterable<Item>,
    columns: Columns<Item>,
    limit = Infinity,
    order?: string,
  ): Promise<void> {
    const rows: Item[] = [];
    const { hasMore } = await takeUpTo(limit, items, (item) =>
      this.json ? print(jsonLine(item)) : rows.push(item),
    );
    if (!this.json) for (const line of table(rows, columns)) await print(line);
    if (hasMore) noteLimit(limit, order);
  }
}

/** Options for a stream that runs until Ctrl-C and says how its connection stands. */
export function untilInterrupted(readyMessage: string): StreamOptions & { signal: AbortSignal } {
  let state: 'new' | 'open' | 'broken' = 'new';
  return {
    signal: interruption(),
    onConnect() {
      note(
        state === 'new' ? `${readyMessage} Ctrl-C stops.` : 'Connected again; going on from where it broke.',
      );
      state = 'open';
    },
    onRetry(error) {
      if (state !== 'open') return;
      note(`Reconnecting: ${error.message}`);
      state = 'broken';
    },
  };
}
