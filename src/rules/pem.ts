/** A block of PEM, in the form that OpenSSL reads. */
export interface PemBlock {
  label: string;
  text: string;
}

// The middle stops at the next five dashes, so that text with many beginnings and no end is read only once.
const BLOCK = /-----BEGIN ([A-Z0-9 ]{1,40})-----((?:(?!-----).)*)-----END \1-----/gs;

/** Finds the blocks however their lines were ended, indented, joined or escaped on the way. */
export function readPemBlocks(pem: string): PemBlock[] {
  return [...pem.matchAll(BLOCK)].map(([, label = '', content = '']) => {
    const lines = content.replace(/\\+[rn]|\s/g, '').match(/.{1,64}/g) ?? [];
    return { label, text: [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----\n`].join('\n') };
  });
}
