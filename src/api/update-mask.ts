import { invalid } from '../rules/errors.js';

function isSet(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : value !== undefined;
}

/**
 * Picks the settings that an update names. `fields` gives, for each proto field that may change,
 * the setting that it becomes and its value in the request.
 */
export function pickMasked<Settings>(
  mask: string[] | undefined,
  settings: Settings,
  fields: Record<string, [setting: keyof Settings, requested: unknown]>,
): Partial<Settings> {
  const known = new Map(Object.entries(fields));
  const paths = mask?.length
    ? mask
    : [...known].filter(([, [, requested]]) => isSet(requested)).map(([path]) => path);
  const picked: Partial<Settings> = {};
  for (const path of paths) {
    const [setting] = known.get(path) ?? [];
    if (setting === undefined) throw invalid('update_mask', `may name only ${[...known.keys()].join(', ')}`);
    picked[setting] = settings[setting];
  }
  return picked;
}
