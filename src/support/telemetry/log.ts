import { pino, type DestinationStream, type LevelWithSilent, type Logger } from 'pino';
import { publicOrgId } from '../../rules/access/org-ids.js';
import { StandardOutput } from './standard-output.js';

export type Log = Logger;

const pretty = process.stdout.isTTY ? await import('pino-pretty') : undefined;

// An error's other properties can hold documents, headers or bodies.
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { type: typeof error };
  return { type: error.name, message: error.message, stack: error.stack };
}

function readableOnTerminal(output: StandardOutput): DestinationStream {
  if (!pretty) return output;
  const prettify = pretty.prettyFactory({ ignore: 'pid,hostname', singleLine: true });
  return { write: (line) => output.write(prettify(line)) };
}

/** One JSON object a line, or lines for people on a terminal. */
export function createLog(
  level: LevelWithSilent,
  destination: DestinationStream = new StandardOutput(),
): Log {
  const isStandardOutput = destination instanceof StandardOutput;
  const log = pino(
    {
      level,
      serializers: { err: describeError, orgId: (id?: string) => id && publicOrgId(id) },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    isStandardOutput ? readableOnTerminal(destination) : destination,
  );
  if (isStandardOutput) {
    destination.onRecovery = (droppedLines) =>
      log.warn({ droppedLines }, 'Log lines were dropped, since standard output did not take them');
  }
  return log;
}
