import type { NewEvent } from '../../../clients/typescript/src/index.js';
import { arrayItems } from '../../rules/json-text.js';
import { readEvent } from './event-text.js';
import { cleanJson, decodeText, maxEventBytes } from './text.js';

/** An event of the input, or why it is none. Its place is a line of JSON Lines or an item of a document, from 1. */
export type Entry = { unit: 'line' | 'item'; place: number } & ({ event: NewEvent } | { problem: string });

const lineEnd = /\r\n?|\n/g;
const maxDocumentBytes = 4 * 1024 * 1024;

// trim also takes a byte order mark.
const textOf = (line: Buffer) => line.toString().trim();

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

type Form = 'unknown' | 'lines' | 'document';

/** No line of JSON Lines is `[…` or a lone `{`. A comment or a code fence may stand above either form. */
function formFrom(line: Buffer): Form {
  const text = textOf(line);
  if (!text || /^(\/\/|```)/.test(text)) return 'unknown';
  return text === '{' || text.startsWith('[') ? 'document' : 'lines';
}

/** The events of the input, in groups as they arrive. It is JSON Lines, or one JSON document: an event or an array of them. */
export async function* readEntries(input: AsyncIterable<Buffer>): AsyncGenerator<Entry[]> {
  let form = 'unknown' as Form;
  let place = 0;
  const held: Buffer[] = [];
  let heldBytes = 0;
  const takeAsLines = () =>
    held.splice(0).flatMap((line) => {
      place++;
      return textOf(line) ? lineEntry(line, place) : [];
    });

  for await (const lines of lineGroups(input)) {
    for (const line of lines) {
      if (form === 'unknown') form = formFrom(line);
      held.push(line);
      heldBytes += line.length + 1;
      if (form !== 'lines' && heldBytes > maxDocumentBytes)
        throw new Error('A JSON document may be 4 MiB at most; use JSON Lines');
    }
    if (form === 'lines') yield takeAsLines();
  }
  yield form === 'document' ? documentEntries(held) : takeAsLines();
}
