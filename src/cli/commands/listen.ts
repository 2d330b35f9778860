import { InvalidArgumentError, Option, type Command } from 'commander';
import { checkImportedSecret, newSecret } from '../../rules/secrets.js';
import { signatureHeaders } from '../../rules/signing.js';
import { words } from '../input/values.js';
import { Session, untilInterrupted } from '../session.js';
import { cell } from '../terminal/layout.js';
import { usingFlag } from '../terminal/field-names.js';

interface Options {
  forwardTo: URL;
  eventType?: string[];
  secret?: string;
  cursor?: string;
}

const timeoutMs = 30_000;

function forwardUrl(text: string): URL {
  const url = URL.parse(/^\s*\w+:\/\//.test(text) ? text : `http://${text.trim()}`);
  // A port alone, such as 3000, would parse as the address 0.0.11.184.
  if (
    !url ||
    !['http:', 'https:'].includes(url.protocol) ||
    url.username ||
    url.password ||
    /^\s*(\d+(\/|$)|\/)/.test(text)
  ) {
    throw new InvalidArgumentError('Give a URL without credentials, such as http://localhost:3000/hook.');
  }
  return url;
}

async function post(url: URL, signatures: Record<string, string>, body: Buffer, interrupted: AbortSignal) {
  // Unlike fetch, this blocks no port and follows no redirect.
  const { request } = await import('undici');
  const headers = { 'content-type': 'application/json', ...signatures };
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    const answer = await request(url, {
      method: 'POST',
      headers,
      body,
      signal: AbortSignal.any([interrupted, timeout]),
    });
    await answer.body.dump().catch(() => undefined);
    return { statusCode: answer.statusCode };
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    return { error: timeout.aborted ? `No answer within ${timeoutMs / 1000} s` : message || code };
  }
}

async function listen(options: Options, command: Command): Promise<void> {
  const { forwardTo, eventType: eventTypes, cursor: from } = options;
  const secret = options.secret?.trim() || newSecret();
  usingFlag('--secret', () => checkImportedSecret(secret));
  const session = new Session(command);
  const { signatureHeader: headerName } = await session.hookline.caller();
  await session.show({ secret }, [`Signing secret: ${secret}`]);

  const stream = untilInterrupted(`Forwarding events to ${forwardTo.origin}${forwardTo.pathname}.`);
  for await (const { cursor, event, envelope } of session.hookline.events.stream(
    { eventTypes, cursor: from },
    stream,
  )) {
    const now = new Date();
    const signatures = signatureHeaders({
      eventId: event.id,
      body: envelope,
      now,
      headerName,
      secret,
      github: false,
    });
    const { statusCode, error } = await post(forwardTo, signatures, envelope, stream.signal);
    if (stream.signal.aborted) return;
    const durationMs = Date.now() - now.getTime();
    const line = [now, statusCode ?? 'ERR', event.id, event.type, error ?? `${durationMs} ms`]
      .map(cell)
      .join('  ');
    await session.show({ cursor, event, statusCode, error, durationMs }, [line]);
  }
}

export function addListen(program: Command): void {
  program
    .command('listen')
    .summary("forward an org's events to this machine, signed")
    .description(
      "Forward an org's events to a URL that this machine can reach: in order, once each, and signed.",
    )
    .requiredOption('--forward-to <url>', 'where to POST, such as http://localhost:3000/hook', forwardUrl)
    .option('--event-type <types>', 'only these types, such as invoice.*; repeat it or use commas', words)
    .addOption(
      new Option('--secret <secret>', 'the secret to sign with (default: a new one)').env(
        'HOOKLINE_LISTEN_SECRET',
      ),
    )
    .option('--cursor <cursor>', 'go on after this cursor, from an earlier --json line')
    .action(listen);
}
