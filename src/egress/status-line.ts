import type { Socket } from 'node:net';
import { SendFailure } from './failure.js';

export const maxHeaderBytes = 64 * 1024;

const statusLine = /^HTTP\/1\.[01] ([1-9]\d\d)\s/;
const statusLineBytes = 'HTTP/1.1 200 '.length;
const nothing: Buffer = Buffer.alloc(0);

/**
 * Reads each answer's status line ahead of undici, which fails a request over an unsolicited `100 Continue`
 * and tells no status when the headers after it are broken or too large. Interim answers are dropped here.
 */
export class StatusLineReader {
  /** The final status of the current request, once it has come. */
  statusCode: number | undefined;
  private expecting = false;
  private held = nothing;

  constructor(private readonly socket: Socket) {
    // Every byte that a socket receives enters its stream through push.
    const push = socket.push.bind(socket);
    socket.push = (chunk: Buffer | null) => {
      if (!this.expecting || chunk === null) return push(chunk);
      const answer = this.read(chunk);
      return answer ? push(answer) : true;
    };
  }

  expectAnswer(): void {
    this.statusCode = undefined;
    this.expecting = true;
  }

  /** The bytes from the final status line on, or undefined while that is still to come. */
  private read(chunk: Buffer): Buffer | undefined {
    let bytes = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    while (bytes.length >= statusLineBytes) {
      // Like undici, allow a stray line break before a status line.
      if (bytes[0] === 0x0d || bytes[0] === 0x0a) {
        bytes = bytes.subarray(1);
        continue;
      }
      const statusCode = Number(statusLine.exec(bytes.toString('latin1', 0, statusLineBytes))?.[1]);
      if (statusCode >= 200 || statusCode === 101) {
        this.statusCode = statusCode;
        this.expecting = false;
        this.held = nothing;
        return bytes;
      }
      const end = bytes.indexOf('\r\n\r\n');
      if (Number.isNaN(statusCode) || (end === -1 && bytes.length > maxHeaderBytes)) {
        this.socket.destroy(new SendFailure('The answer was not valid HTTP'));
        return undefined;
      }
      if (end === -1) break;
      bytes = bytes.subarray(end + 4);
    }
    this.held = bytes;
    return undefined;
  }
}
