// Carries an event into QuickJS and the result out of it. Both travel as JSON text, which QuickJS can only read and
// write with doubles, so an integer beyond 2^53 travels as a string that starts with a random mark.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export function markLargeIntegers(json: string, mark: string): string {
  if (!/\d{16}/.test(json)) return json;
  return json.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
}

/** Runs inside QuickJS before the script. It gives the event, and the function that prints what the script returns. */
export const BRIDGE = String.raw`(envelope, mark) => {
  const { stringify } = JSON;
  let hasMarked = false;
  BigInt.prototype.toJSON = function () {
    hasMarked = true;
    return mark + this;
  };
  const toJson = (JSON.stringify = (...args) => {
    const text = stringify(...args);
    return hasMarked ? text?.replace(RegExp('"' + mark + '(-?\\d+)"', 'g'), '$1') : text;
  });
  const revive = (key, value) =>
    typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value;
  return {
    event: JSON.parse(envelope, envelope.includes(mark) ? revive : undefined),
    print(result) {
      if (result instanceof Promise) throw 'it must not be async';
      const { body, headers } = result ?? {};
      const asText = (key, value) => (typeof value === 'string' ? value.replace(mark, '') : value);
      return stringify({ body: typeof body === 'string' ? body : toJson(body), headers }, asText);
    },
  };
}`;
