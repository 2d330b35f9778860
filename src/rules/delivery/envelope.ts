import { textBeforeData, type EnvelopeHead } from './envelope-head.js';

export const MAX_DATA_BYTES = 2 ** 20;
export const MAX_DATA_DEPTH = 128;

/** `dataJson` must be valid JSON text; it is spliced in untouched. */
export function buildEnvelope(head: EnvelopeHead, dataJson: string): Buffer {
  return Buffer.from(`${textBeforeData(head)}${dataJson}}`);
}

const END = Buffer.from('}');

/** The reverse of `dataBytesOf`. */
export function wrapInEnvelope(head: EnvelopeHead, data: Buffer): Buffer {
  return Buffer.concat([Buffer.from(textBeforeData(head)), data, END]);
}

/** An envelope's size without its id, its type and its data. Neither an id nor a type holds a character that JSON escapes. */
export const FRAME_BYTES = buildEnvelope({ id: '', type: '', timestamp: new Date(0) }, '').length;

export function thinEnvelope(head: EnvelopeHead): Buffer {
  return buildEnvelope(head, '{}');
}

export function dataBytesOf(head: EnvelopeHead, envelope: Buffer): Buffer {
  return envelope.subarray(Buffer.byteLength(textBeforeData(head)), -1);
}

export function dataOf(head: EnvelopeHead, envelope: Buffer): string {
  return dataBytesOf(head, envelope).toString();
}
