// What events of one type have in common, for compressing each alone: the text between their values.

const GAP = '\0';
// The text may be cut off, even inside a string.
const STRING_OR_NUMBER = /"([^"\\]*(?:\\.?[^"\\]*)*)"?(\s*:)?|-?\d[\d.eE+-]*/g;

/** What fewer than this share of the samples have is not worth keeping. */
const COMMON_SHARE = 1 / 4;

export interface Shape {
  /** The member names that `text` holds, in order and in their quotes. */
  names: string[];
  /** Those names, with the punctuation, `true`, `false` and `null` that usually stand between them. */
  text: string;
}

/** The JSON text with a gap for each string and number, and for each member name that `keeps` turns down. */
export function skeletonOf(json: string, keeps = (name: string) => !name.includes('\\')): string {
  return json.replace(STRING_OR_NUMBER, (token, text?: string, colon?: string) => {
    if (text === undefined) return GAP;
    return colon && keeps(text) ? token : `"${GAP}"${colon ?? ''}`;
  });
}

/** The shape of the usual kind of event among the skeletons. */
export function usualShape(skeletons: string[]): Shape {
  const names = sharedNames(skeletons.map(namesIn));
  const stretches = skeletons.map((skeleton) => skeletonOf(skeleton, (name) => names.has(name)).split(GAP));
  return { names: [...names].map((name) => `"${name}"`), text: [...commonTo(stretches)].join('') };
}

/** Whether the JSON text has every name of the shape. Asking for them in order takes only one pass. */
export function fits({ names }: Shape, json: string): boolean {
  let position = 0;
  return names.every((name) => (position = json.indexOf(name, position)) >= 0);
}

function namesIn(skeleton: string): string[] {
  return skeleton.split('"').filter((piece, index) => index % 2 === 1 && piece !== GAP);
}

/** The names that the samples share, leaving out any sample of another kind, which would cost over half of them. */
function sharedNames(samples: string[][]): Set<string> {
  const common = commonTo(samples);
  const bySize = samples
    .map((names) => new Set(names.filter((name) => common.has(name))))
    .sort((a, b) => a.size - b.size);
  const median = bySize[bySize.length >> 1] ?? new Set<string>();
  return bySize.reduce((shared, sample) => {
    const kept = [...shared].filter((name) => sample.has(name));
    return 2 * kept.length >= median.size ? new Set(kept) : shared;
  }, median);
}

function commonTo(samples: string[][]): Set<string> {
  const counts = new Map<string, number>();
  for (const sample of samples)
    for (const item of new Set(sample)) counts.set(item, (counts.get(item) ?? 0) + 1);
  return new Set(
    [...counts].flatMap(([item, count]) => (count >= COMMON_SHARE * samples.length ? item : [])),
  );
}
