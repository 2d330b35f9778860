import { rawJson, stringifyJson } from '../../../clients/typescript/src/json.js';

/** JSON text on one line. In valid JSON a line break or a tab is never inside a string. */
export function oneLine(jsonText: string): string {
  return jsonText.replace(/[\t\r\n][\t\r\n ]*/g, '');
}

/** The REST form of a value: the exact text of `dataJson` and its like stands under `data`. */
export function restForm(value: object): Record<string, unknown> {
  const fields: Record<string, unknown> = { ...value };
  for (const name of ['data', 'filter', 'schema', 'example', 'before', 'after']) {
    const text = fields[`${name}Json`];
    if (typeof text !== 'string') continue;
    fields[name] = rawJson(oneLine(text));
    fields[`${name}Json`] = undefined;
  }
  for (const name of ['event', 'webhook']) {
    if (fields[name]) fields[name] = restForm(fields[name]);
  }
  if (Array.isArray(fields.changes)) fields.changes = fields.changes.map(restForm);
  return fields;
}

export function jsonLine(value: object): string {
  return stringifyJson(restForm(value));
}
