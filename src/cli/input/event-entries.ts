import type { NewEvent } from '../../../clients/typescript/src/index.js';
import { arrayItems } from '../../rules/json-text.js';
import { readEvent } from './event-text.js';
import { cleanJson, decodeText, maxEventBytes } from './text.js';

/** An event of the input, or why it is none. Its place is a line of JSON Lines or an item of a document, from 1. */
export type Entry = { unit: 'line' | 'item'; place: number } & ({ event: NewEvent } | { problem: string });

const lineEnd = /\r\n?|\n/g;
const maxDocumentBytes = 4 * 1024 * 1024;

function toEntry(unit: Entry['unit'], place: number, read: () => NewEvent): Entry {
  try {
    return { unit, place, event: read() };
  } catch (error) {
    return { unit, place, problem: (error as Error).message.replace(' at line 1, column', ' at column') };
  }
}

/** The complete lines of each chunk. A line past the limit is cut just after it, to bound the memory. */
async function* lineGroups(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer[]> {
  let open: Buffer = Buffer.alloc(0);
  const extend = (more: Buffer) =>
    Buffer.concat([open, more], Math.min(open.length + more.length, maxDocumentBytes + 1));
  let endedWithCr = false;
  for await (const chunk of input) {
    // One character for each byte, so that offsets in it are offsets in the chunk.
    const text = chunk.toString('latin1');
    const lines: Buffer[] = [];
    let start = 0;
    for (const { index, 0: ending } of text.matchAll(lineEnd)) {
      const isRestOfCrlf = endedWithCr && index === 0 && ending === '\n';
      if (!isRestOfCrlf) lines.push(extend(chunk.subarray(start, index)));
      open = open.subarray(0, 0);
      start = index + ending.length;
    }
    endedWithCr = text.endsWith('\r');
    open = extend(chunk.subarray(start));
    yield lines;
  }
  if (open.length > 0) yield [open];
}

function lineEntry(line: Buffer, place: number): Entry {
  return toEntry('line', place, () => {
    if (line.length > maxEventBytes) throw new Error('The line is too long: the limit for data is 1 MiB');
    return readEvent(cleanJson(decodeText(line)));
  });
}

function documentEntries(lines: Buffer[]): Entry[] {
  const text = cleanJson(lines.map(decodeText).join('\n'));
  return (arrayItems(text) ?? [text]).map((item, index) => toEntry('item', index + 1, () => readEvent(item)));
}

/**
 * The events of the input, in groups as they arrive. The input is JSON Lines, unless it begins as no line of
 * that can, with `[` or a lone `{`: then it is one JSON document, an event or an array of events.
 */
export async function* readEntries(input: AsyncIterable<Buffer>): AsyncGenerator<Entry[]> {
  let form: 'unknown' | 'lines' | 'document' = 'unknown';
  let place = 0;
  const document: Buffer[] = [];
  let documentBytes = 0;
  for await (const lines of lineGroups(input)) {
    const entries: Entry[] = [];
    for (const line of lines) {
      place++;
      // trim also takes a byte order mark.
      const text = line.toString().trim();
      if (form === 'unknown' && text) form = text === '{' || text.startsWith('[') ? 'document' : 'lines';
      if (form === 'lines') {
        if (text) entries.push(lineEntry(line, place));
      } else {
        document.push(line);
        documentBytes += line.length + 1;
        if (documentBytes > maxDocumentBytes)
          throw new Error('A JSON document may be 4 MiB at most; use JSON Lines');
      }
    }
    yield entries;
  }
  if (form === 'document') yield documentEntries(document);
}
