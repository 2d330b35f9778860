import { type Decimal, parseDecimal } from './decimal.js';
import { arrayItems, objectMembers } from './json-text.js';

export type Scalar =
  { kind: 'string'; value: string } | { kind: 'number'; value: Decimal } | { kind: 'keyword'; value: string };

/** Undefined for an object or an array. */
export function readScalar(valueText: string): Scalar | undefined {
  if (valueText.startsWith('{') || valueText.startsWith('[')) return undefined;
  if (valueText.startsWith('"')) return { kind: 'string', value: JSON.parse(valueText) as string };
  const number = parseDecimal(valueText);
  return number ? { kind: 'number', value: number } : { kind: 'keyword', value: valueText };
}

const arrayIndex = /^(0|[1-9]\d*)$/;

/** A JSON value that is scanned only as far as it is asked about, and only once. */
export class EventData {
  private parts?: Map<string, string> | string[];
  private children?: Map<string, EventData>;
  private scalarValue?: Scalar;

  constructor(private readonly text: string) {}

  get scalar(): Scalar | undefined {
    return (this.scalarValue ??= readScalar(this.text));
  }

  child(segment: string): EventData | undefined {
    const known = this.children?.get(segment);
    if (known) return known;
    const text = this.childText(segment);
    if (text === undefined) return undefined;
    const child = new EventData(text);
    (this.children ??= new Map()).set(segment, child);
    return child;
  }

  private childText(segment: string): string | undefined {
    // A Map keeps the last of duplicate keys, as JSON.parse does.
    this.parts ??= arrayItems(this.text) ?? new Map(objectMembers(this.text));
    if (this.parts instanceof Map) return this.parts.get(segment);
    return arrayIndex.test(segment) ? this.parts[Number(segment)] : undefined;
  }
}

/** `dataText` must be valid JSON. */
export function readData(dataText: string): EventData {
  return new EventData(dataText);
}
