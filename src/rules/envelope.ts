export const MAX_DATA_BYTES = 2 ** 20;
export const MAX_DATA_DEPTH = 128;

export interface EnvelopeHead {
  id: string;
  type: string;
  timestamp: Date;
  test?: true;
}

function opening({ id, type, timestamp, test }: EnvelopeHead): string {
  return `${JSON.stringify({ id, type, timestamp, test }).slice(0, -1)},"data":`;
}

/** `dataJson` must be valid JSON text; it is spliced in untouched. */
export function buildEnvelope(head: EnvelopeHead, dataJson: string): Buffer {
  return Buffer.from(`${opening(head)}${dataJson}}`);
}

export function thinEnvelope(head: EnvelopeHead): Buffer {
  return buildEnvelope(head, '{}');
}

export function dataOf(head: EnvelopeHead, envelope: Buffer): string {
  return envelope.toString('utf8', Buffer.byteLength(opening(head)), envelope.length - 1);
}
