import { pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { maxEventBytes } from '../../input/text.js';
import type { Entry, Reading } from '../items.js';
import { columnNamed, lineOfRow, readHeader, type Column } from './csv-row.js';

export interface CsvHeader {
  /** From 1. A title may stand above it. */
  line: number;
  delimiter: string;
}

/** Each kind of line needs one of these. */
const TELLING_COLUMNS = ['kind', 'url', 'pull', 'destination'];

/** The delimiter with which this line is a header, if it is one. */
export function delimiterOfHeader(line: string): string | undefined {
  const isTelling = (title: string) =>
    TELLING_COLUMNS.includes(columnNamed(title.replaceAll('"', ''))?.field.name ?? '');
  return (
    [';', '\t', ','].find((each) => line.includes(each) && line.split(each).some(isTelling)) ??
    (isTelling(line) ? ',' : undefined)
  );
}

async function* decoded(input: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const utf8 = new TextDecoder('utf-8', { fatal: true });
  for await (const chunk of input) yield utf8.decode(chunk, { stream: true });
  yield utf8.decode();
}

/** The parser's own messages quote cells, which may hold secrets. */
function explained(error: unknown, { line }: CsvHeader): unknown {
  if ((error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA')
    return new Error('The text is not UTF-8; save it as "CSV UTF-8"');
  if (!(error instanceof CsvError)) return error;
  const isUnclosed = error.code === 'CSV_QUOTE_NOT_CLOSED' || error.code === 'CSV_MAX_RECORD_SIZE';
  const reason = isUnclosed
    ? 'A quotation mark is not closed'
    : 'A quotation mark inside a quoted cell must be doubled';
  return new Error(`row ${line + Number(error.records)}: ${reason}`);
}

/** An entry for each row below the header, numbered as a spreadsheet does. `read` takes a row as a JSON line. */
export async function* csvEntries(
  input: AsyncIterable<Buffer>,
  header: CsvHeader,
  read: (line: string) => Reading,
): AsyncGenerator<Entry> {
  const parser = parse({
    delimiter: header.delimiter,
    from_line: header.line,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    trim: true,
    max_record_size: maxEventBytes,
  });
  const readRow = (columns: (Column | undefined)[], cells: string[]): Reading => {
    try {
      return read(lineOfRow(columns, cells));
    } catch (error) {
      return { problem: (error as Error).message };
    }
  };
  let columns: (Column | undefined)[] | undefined;
  let row = header.line;
  try {
    // An error reaches the reader through the last stream.
    for await (const cells of pipeline(decoded(input), parser, () => undefined) as AsyncIterable<string[]>) {
      if (!columns) columns = readHeader(cells);
      else if (cells.some((cell) => cell.trim())) yield { place: `row ${row}`, ...readRow(columns, cells) };
      row++;
    }
  } catch (error) {
    throw explained(error, header);
  }
}
