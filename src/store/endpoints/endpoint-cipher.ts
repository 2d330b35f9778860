import { LRUCache } from 'lru-cache';
import { maskUrl } from '../../rules/network/masked-url.js';
import { MINUTE } from '../../rules/time.js';
import type { OrgKeys } from '../encryption/org-keys.js';
import type { Endpoint } from './endpoint-row.js';

type Boxes = Partial<Record<'sealedUrl' | 'sealedTokenUrl' | 'sealedTransform', Buffer>>;

/** Its URLs are masked and it has no `transform`, unless schema version 1 or 2 stored it and it is yet to be encrypted. */
export type EndpointRow = Endpoint & Boxes;

type Ref = Pick<Endpoint, '_id' | 'orgId'>;

const placeOf = ({ _id }: Ref, name: keyof Boxes) => `${name} ${_id}`;

/** A box's form, nonce and tag, which no other box has. */
const BOX_ID_BYTES = 29;

const hasBoxes = ({ sealedUrl, sealedTokenUrl, sealedTransform }: Boxes) =>
  sealedUrl ?? sealedTokenUrl ?? sealedTransform;

function withTokenUrl(redacted: Endpoint['redacted'], tokenUrl: string | undefined): Endpoint['redacted'] {
  const oauth2 = redacted?.auth?.oauth2;
  return oauth2 && tokenUrl
    ? { ...redacted, auth: { ...redacted.auth, oauth2: { ...oauth2, tokenUrl } } }
    : redacted;
}

/** Whether a change must go through `EndpointCipher`, and so is for one endpoint alone. */
export const hasFieldsToSeal = (change: Partial<Endpoint>) =>
  'url' in change || 'redacted' in change || 'transform' in change;

/** Keeps an endpoint's whole URLs and its transform under its org's key. */
export class EndpointCipher {
  /** Every group of emits reads its endpoints afresh, and would otherwise decrypt the same boxes again. */
  private readonly texts = new LRUCache<string, string>({
    maxSize: 16 * 2 ** 20,
    sizeCalculation: ({ length }) => length + 256,
    ttl: 10 * MINUTE,
  });

  constructor(private readonly orgKeys: OrgKeys) {}

  /** Some of an endpoint's fields as they are stored. Those that are undefined are to be removed. */
  async sealed<Fields extends Partial<Endpoint>>(endpoint: Ref, fields: Fields): Promise<Fields & Boxes> {
    const key = (await this.orgKeys.sealersFor([endpoint]))(endpoint.orgId);
    const seal = (name: keyof Boxes, text: string | undefined, shown?: string) => ({
      [name]:
        text === undefined || text === shown
          ? undefined
          : key.seal(Buffer.from(text), placeOf(endpoint, name)),
    });
    const { url, redacted, transform } = fields;
    const tokenUrl = redacted?.auth?.oauth2?.tokenUrl;
    const shownTokenUrl = tokenUrl && maskUrl(tokenUrl);
    return {
      ...fields,
      ...(url !== undefined && { url: maskUrl(url), ...seal('sealedUrl', url, maskUrl(url)) }),
      ...('redacted' in fields && {
        redacted: withTokenUrl(redacted, shownTokenUrl),
        ...seal('sealedTokenUrl', tokenUrl, shownTokenUrl),
      }),
      ...('transform' in fields && { transform: undefined, ...seal('sealedTransform', transform) }),
    };
  }

  async open(rows: EndpointRow[]): Promise<Endpoint[]> {
    const open = await this.orgKeys.openerFor(rows.filter(hasBoxes));
    return rows.map((row) => {
      if (!hasBoxes(row)) return row;
      const { sealedUrl, sealedTokenUrl, sealedTransform, ...endpoint } = row;
      const textOf = (name: keyof Boxes, box: Buffer) => {
        const place = placeOf(row, name);
        const id = `${row.orgId} ${place} ${box.toString('latin1', 0, BOX_ID_BYTES)}`;
        const known = this.texts.get(id);
        const text = known ?? open(row.orgId, box, place)?.toString();
        if (text === undefined) endpoint.isUnreadable = true;
        else if (known === undefined) this.texts.set(id, text);
        return text;
      };
      if (sealedUrl) endpoint.url = textOf('sealedUrl', sealedUrl) ?? endpoint.url;
      if (sealedTokenUrl)
        endpoint.redacted = withTokenUrl(endpoint.redacted, textOf('sealedTokenUrl', sealedTokenUrl));
      if (sealedTransform) endpoint.transform = textOf('sealedTransform', sealedTransform);
      return endpoint;
    });
  }
}
