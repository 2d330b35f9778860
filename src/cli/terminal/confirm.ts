import { createInterface } from 'node:readline';
import { Option } from 'commander';
import { prompt } from './output.js';

export const yesOption = () => new Option('--yes', 'go ahead without asking, as a script must');

/** A pipe is not asked, since a stray "y" in it is nobody's consent. */
export function requireTerminal(): void {
  if (process.stdin.isTTY && process.stderr.isTTY) return;
  throw new Error(
    'This asks before it acts, and there is no terminal. Add --yes to go ahead. Nothing was changed.',
  );
}

/** Throws unless the answer is yes. The signal and the end of the input count as no. */
export async function confirm(question: string, signal?: AbortSignal): Promise<void> {
  prompt(`${question} [y/N] `);
  // The terminal keeps doing the editing, so that Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const answer = await new Promise<string>((resolve) =>
    lines.once('line', resolve).once('close', () => resolve('')),
  );
  lines.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Nothing was changed.');
}
