// Browsers have no reader of certificates, and a library for two fields would double the page.

interface Element {
  tag: number;
  content: Uint8Array;
}

/** The DER elements that follow one another in these bytes. */
function elementsIn(bytes: Uint8Array = new Uint8Array()): Element[] {
  const elements: Element[] = [];
  for (let at = 0; at + 1 < bytes.length;) {
    const [tag = 0, first = 0] = bytes.subarray(at);
    const start = at + 2 + (first < 0x80 ? 0 : first - 0x80);
    at =
      start +
      (first < 0x80 ? first : bytes.subarray(at + 2, start).reduce((sum, byte) => sum * 256 + byte, 0));
    elements.push({ tag, content: bytes.subarray(start, at) });
  }
  return elements;
}

const inside = (element?: Element) => elementsIn(element?.content);

const [VERSION, BMP_STRING] = [0xa0, 0x1e];
const COMMON_NAME = '85,4,3';

const textOf = (element?: Element) =>
  new TextDecoder(element?.tag === BMP_STRING ? 'utf-16be' : 'utf-8').decode(element?.content);

export interface CertificateFacts {
  /** The subject's common name, or else the last part of the subject. */
  name: string;
  expiresAt: string;
}

function read(base64: string): CertificateFacts {
  const [certificate] = elementsIn(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)));
  const [, , , validity, subject] = inside(inside(certificate)[0]).filter(({ tag }) => tag !== VERSION);
  const parts = inside(subject).flatMap(inside).map(inside);
  const [, name] = parts.find(([id]) => id?.content.join() === COMMON_NAME) ?? parts.at(-1) ?? [];
  // Times up to 2049 are written without their century.
  const time = textOf(inside(validity)[1]).replace(
    /^\d{12}Z$/,
    (short) => (short < '50' ? '20' : '19') + short,
  );
  const expiry = time.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)Z$/, '$1-$2-$3T$4:$5:$6Z');
  return { name: textOf(name), expiresAt: new Date(expiry).toISOString() };
}

/** What the certificates in PEM text say of themselves. Any that cannot be read is left out. */
export function certificatesIn(pem: string): CertificateFacts[] {
  return [...pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)-----END/g)].flatMap(([, base64 = '']) => {
    try {
      return read(base64);
    } catch {
      return [];
    }
  });
}
