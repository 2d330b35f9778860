import { pino, type DestinationStream, type LevelWithSilent, type Logger } from 'pino';
import pretty from 'pino-pretty';

export type Log = Logger;

// An error's other properties can hold documents, headers or bodies.
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { type: typeof error };
  return { type: error.name, message: error.message, stack: error.stack };
}

function standardOutput(): DestinationStream {
  return process.stdout.isTTY
    ? pretty({ ignore: 'pid,hostname', singleLine: true, sync: true })
    : process.stdout;
}

/** One JSON object a line, or lines for people on a terminal. */
export function createLog(level: LevelWithSilent, destination = standardOutput()): Log {
  return pino(
    {
      level,
      serializers: { err: describeError },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination,
  );
}
