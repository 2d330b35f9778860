import { isRedirect } from '../../rules/network/http-result.js';

export const maxHeadBytes = 64 * 1024;

const statusLine = /^HTTP\/1\.[01] ([1-9]\d\d)\s/;
const statusLineBytes = 'HTTP/1.1 200 '.length;
// An HTTP/2 server begins with a SETTINGS frame, or refuses with a GOAWAY: a short length, the type, no flags, stream 0.
// eslint-disable-next-line no-control-regex
const http2Frame = /^\0\0.[\x04\x07]\0{5}/s;
const blankLine = /\n\r?\n/;
// Only a whole line counts, since a wait that was cut short would read as a shorter one.
const lineOf = (name: string) =>
  new RegExp(String.raw`\n${name}[ \t]*:(?:[ \t]*\r?\n[ \t])?([^\r\n]*)\r?\n`, 'i');
const [retryAfterLine, locationLine] = [lineOf('retry-after'), lineOf('location')];

export interface Answer {
  statusCode: number;
  retryAfter?: string;
  /** Where a redirect leads. */
  location?: string;
}

/**
 * Reads the status, `Retry-After` and `Location` of one answer ahead of undici, which fails a request over an unsolicited
 * `100 Continue` and tells nothing of an answer with a broken header. Interim answers are dropped here.
 */
export class AnswerHeadReader {
  private statusCode: number | undefined;
  /** The bytes from the latest status line on, as Latin-1. */
  private text = '';
  private searchedTo = 0;

  /** What has been read of the final answer, once its status has come. */
  get answer(): Answer | undefined {
    const { statusCode } = this;
    if (statusCode === undefined) return undefined;
    const retryAfter = retryAfterLine.exec(this.text)?.[1]?.trim();
    const location = isRedirect(statusCode) && locationLine.exec(this.text)?.[1]?.trim();
    return { statusCode, ...(retryAfter && { retryAfter }), ...(location && { location }) };
  }

  /** Gives the bytes from the final status line on, once its headers have ended or have reached their limit. */
  read(chunk: Buffer): Buffer | 'incomplete' | 'invalid' | 'http2' {
    this.text += chunk.toString('latin1');
    for (;;) {
      // Like undici, allow stray line breaks before a status line.
      this.text = this.text.replace(/^[\r\n]+/, '');
      if (http2Frame.test(this.text)) return 'http2';
      if (this.text.length < statusLineBytes) return 'incomplete';
      const statusCode = Number(statusLine.exec(this.text)?.[1]);
      if (Number.isNaN(statusCode)) return 'invalid';
      const isFinal = statusCode >= 200 || statusCode === 101;
      if (isFinal) this.statusCode = statusCode;

      const end = this.findEnd();
      if (end === undefined && this.text.length < maxHeadBytes) return 'incomplete';
      if (isFinal) {
        const bytes = Buffer.from(this.text, 'latin1');
        this.text = this.text.slice(0, end ?? maxHeadBytes);
        return bytes;
      }
      if (end === undefined) return 'invalid';
      this.text = this.text.slice(end);
    }
  }

  /** Goes on from the last search, so that headers which come byte by byte are not scanned again and again. */
  private findEnd(): number | undefined {
    const from = this.searchedTo;
    const match = blankLine.exec(this.text.slice(from, maxHeadBytes));
    this.searchedTo = match ? 0 : this.text.length - '\n\r'.length;
    return match ? from + match.index + match[0].length : undefined;
  }
}
