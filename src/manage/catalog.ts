import type { Context } from '../delivery/context.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { checkAgainstSchema, checkSchema } from '../rules/event-schema.js';
import { checkJson } from '../rules/json-text.js';
import { MAX_DATA_DEPTH } from '../rules/envelope.js';
import { isDuplicateKey } from '../store/errors.js';
import type { EventType } from '../store/event-types.js';

export type TypeSettings = Pick<EventType, 'description' | 'schema' | 'example'>;

function checkType({ schema, example }: TypeSettings): void {
  const schemaProblem =
    schema === undefined ? undefined : (checkJson(schema, MAX_DATA_DEPTH) ?? checkSchema(schema));
  if (schemaProblem) throw invalid('schema_json', schemaProblem);
  if (example === undefined) return;
  const exampleProblem = checkJson(example, MAX_DATA_DEPTH);
  if (exampleProblem) throw invalid('example_json', exampleProblem);
  const violation = schema === undefined ? undefined : checkAgainstSchema(schema, example);
  if (violation) throw invalid(`example_json${violation.path}`, violation.message);
}

export async function createEventType(
  { store, clock, newId }: Context,
  name: string,
  settings: TypeSettings,
) {
  checkType(settings);
  const createdAt = clock.now();
  const type: EventType = { _id: name, ...settings, position: newId('typ', createdAt), createdAt };
  await store.eventTypes.insert(type).catch((error: unknown) => {
    throw isDuplicateKey(error) ? new Refusal('already_exists', 'The catalog already has this type') : error;
  });
  return type;
}

export function updateEventType(
  { store }: Context,
  name: string,
  change: Partial<TypeSettings>,
): Promise<EventType> {
  return store.transaction(async (session) => {
    const current = await store.eventTypes.get(name, session);
    if (!current) throw notFound('event type');
    const type = { ...current, ...change };
    checkType(type);
    await store.eventTypes.replace(type, session);
    return type;
  });
}
