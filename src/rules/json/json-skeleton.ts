// What events of one type have in common, for compressing each alone: the text between their values.

const GAP = '\0';
// The text may be cut off, even inside a string.
const STRING_OR_NUMBER = /"([^"\\]*(?:\\.?[^"\\]*)*)"?(\s*:)?|-?\d[\d.eE+-]*/g;
// A name with anything else may be data itself, as an id or an address is where it keys a map.
const PLAIN_NAME = /^[A-Za-z_$@][A-Za-z_-]{0,60}\d{0,2}$/;

/** The JSON text with a gap for each string, number and unusual member name. */
export function skeletonOf(json: string): string {
  return json.replace(STRING_OR_NUMBER, (token, text?: string, colon?: string) => {
    if (text === undefined) return GAP;
    return colon && PLAIN_NAME.test(text) ? token : `"${GAP}"${colon ?? ''}`;
  });
}

/** Joins the stretches between gaps that at least `atLeast` of the skeletons have, each once. */
export function commonText(skeletons: string[], atLeast: number): string {
  const counts = new Map<string, number>();
  for (const skeleton of skeletons)
    for (const stretch of new Set(skeleton.split(GAP))) counts.set(stretch, (counts.get(stretch) ?? 0) + 1);
  return [...counts].flatMap(([stretch, count]) => (count >= atLeast ? stretch : [])).join('');
}
