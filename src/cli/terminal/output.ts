// Everything that the client commands write goes through this file, so that all of it is printable.
import { printable } from './printable.js';

let isProgressShown = false;

function clearProgress(): void {
  if (isProgressShown) process.stderr.write('\r\x1b[K');
  isProgressShown = false;
}

const asText = (lines: string[]) => lines.map((line) => `${printable(line)}\n`).join('');

/** Results, on standard output. Waits for a slow reader, and rejects when the reader has gone. */
export function print(...lines: string[]): Promise<void> {
  clearProgress();
  return new Promise((resolve, reject) => {
    // A failed write is reported twice: to the callback, then as an event that would end the process.
    process.stdout.write(asText(lines), (error) => {
      if (error) {
        process.stdout.once('error', () => undefined);
        reject(error);
      } else resolve();
    });
  });
}

/** Remarks and errors, on standard error. */
export function note(...lines: string[]): void {
  clearProgress();
  process.stderr.write(asText(lines));
}

/** A question, which is answered on the same line. */
export function prompt(question: string): void {
  clearProgress();
  process.stderr.write(printable(question));
}

/** A line that the next output replaces. Only a terminal gets it. */
export function progress(line: string): void {
  if (!process.stderr.isTTY) return;
  process.stderr.write(`\r${printable(line)}\x1b[K`);
  isProgressShown = true;
}

const barWidth = 30;

export function bar(done: number, total: number): string {
  const filled = total === 0 ? barWidth : Math.floor((barWidth * done) / total);
  return `${'█'.repeat(filled).padEnd(barWidth, '░')} ${done} of ${total}`;
}

export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${amount} ${amount === 1 ? singular : plural}`;
}
