import { textBeforeData, type EnvelopeHead } from './envelope-head.js';

export const MAX_DATA_BYTES = 2 ** 20;
export const MAX_DATA_DEPTH = 128;

/** `dataJson` must be valid JSON text; it is spliced in untouched. */
export function buildEnvelope(head: EnvelopeHead, dataJson: string): Buffer {
  return Buffer.from(`${textBeforeData(head)}${dataJson}}`);
}

export function thinEnvelope(head: EnvelopeHead): Buffer {
  return buildEnvelope(head, '{}');
}

export function dataOf(head: EnvelopeHead, envelope: Buffer): string {
  return envelope.toString('utf8', Buffer.byteLength(textBeforeData(head)), envelope.length - 1);
}
