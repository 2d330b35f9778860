import { createReadStream } from 'node:fs';
import { stat, statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';

const LOG_TAIL_BYTES = 1_000_000;
const FULL_DISK_BYTES = 1_000_000;
const MAX_QUOTE_LENGTH = 1000;

/** One run of mongod that is over. */
export interface EndedRun {
  /** The signal that ended it, or its exit code. */
  ending: NodeJS.Signals | number;
  /** In the same file system as the data. */
  logPath: string;
  /** The end of what it wrote to the log. */
  output: string;
}

/** The end of what has been written to a log from an offset on. Empty if the log is gone. */
export async function readLogTail(logPath: string, from: number): Promise<string> {
  try {
    const { size } = await stat(logPath);
    return await text(createReadStream(logPath, { start: Math.max(from, size - LOG_TAIL_BYTES) }));
  } catch {
    return '';
  }
}

export async function isDiskFull(folder: string): Promise<boolean> {
  const disk = await statfs(folder).catch(() => undefined);
  if (!disk) return false;
  // A file system that makes inodes as it needs them reports none at all.
  return disk.bavail * disk.bsize < FULL_DISK_BYTES || (disk.files > 0 && disk.ffree === 0);
}

export const fullDiskAdvice = (folder: string) =>
  `The disk that holds ${folder} is full. Free some space and start again.`;

/** Says why mongod ended and, where that is known, what to do. */
export async function explainEnding({ ending, logPath, output }: EndedRun): Promise<string> {
  const folder = dirname(logPath);
  if (ending === 0) return `Something told it to shut down. Its log is ${logPath}.`;
  if (ending === 'SIGKILL')
    return 'It was killed, by somebody or by the system for lack of memory. The kernel log tells which.';
  if (ending === 'SIGILL')
    return 'This processor cannot run that build. Set HOOKLINE_MONGOD to another, or set MONGODB_URI.';

  const library = /error while loading shared libraries: ([^:]+)/.exec(output)?.[1];
  if (library) {
    const example = library.startsWith('libcurl') ? ' (libcurl4 on Debian and Ubuntu)' : '';
    return `It needs the library ${library}. Install the package that has it${example}.`;
  }
  // The disk is asked as well, because a full one has no room for mongod's complaint about it.
  if (/No space left on device|Disk quota exceeded/.test(output) || (await isDiskFull(folder)))
    return fullDiskAdvice(folder);
  if (output.includes('Too many open files'))
    return 'It ran out of file descriptors. Raise the limit with "ulimit -n" and start again.';

  const complaint = complaintIn(output);
  return `Its log is ${logPath}.${complaint ? `\n${complaint.slice(0, MAX_QUOTE_LENGTH)}` : ''}`;
}

/** The first fatal line, or else the last error, or else a line that mongod's own logger did not write. */
function complaintIn(output: string): string | undefined {
  const lines = output.split('\n');
  return (
    lines.find((line) => line.includes('"s":"F"')) ??
    lines.findLast((line) => line.includes('"s":"E"')) ??
    lines.find((line) => /^[^{]/.test(line) && !line.endsWith('}'))
  );
}
