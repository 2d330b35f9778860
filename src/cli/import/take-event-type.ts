import type { Values } from '../../contract/option-values.js';
import { clientFor, patiently } from './access.js';
import { changeTexts } from './change-text.js';
import { eventTypeDifferences, settingsOfType } from './differences.js';
import type { EventTypeItem, Outcome } from './items.js';
import { settingAtFault, unless } from './refusals.js';
import { differsIn, type Taking } from './taking.js';
import { withoutNulls } from './values.js';

/** A validation that is cleared reads as `enforce`. */
const withValidation = (type: EventTypeItem): EventTypeItem =>
  type.settings.validation === null
    ? { ...type, settings: { ...type.settings, validation: 'enforce' } }
    : type;

async function takeWhole(taking: Taking, given: EventTypeItem): Promise<Outcome> {
  const { access, writer, source, enforce, update } = taking;
  const type = { ...given, settings: withoutNulls(given.settings) } as EventTypeItem;
  const stored = await unless(
    'not_found',
    clientFor('eventType', access).eventTypes.get(type.name, patiently),
  );
  if (!stored) {
    // No emit has had to satisfy a schema that was written as documentation.
    const validation = source.isForeign && !enforce ? 'warn' : type.settings.validation;
    const settings = { ...type.settings, validation };
    const isNew = await unless('already_exists', writer.createEventType({ ...type, settings }));
    return { result: isNew ? 'created' : 'existing', problems: [] };
  }
  const wanted = update ? withValidation(given) : type;
  const differences = eventTypeDifferences(wanted, stored);
  if (differences.length === 0 || !(update || source.updatesEventTypes))
    return { result: 'existing', problems: differsIn(differences) };
  await writer.updateEventType(wanted, stored);
  const [before, after]: [Values, Values] = [settingsOfType(stored), wanted.settings];
  const changes = differences.flatMap((name) => changeTexts(name, before[name], after[name]));
  return { result: 'updated', problems: [], ...(update && { changes }) };
}

export async function takeEventType(taking: Taking, type: EventTypeItem): Promise<Outcome> {
  try {
    return await takeWhole(taking, type);
  } catch (error) {
    const fault = taking.source.isForeign && settingAtFault(error);
    if (!fault || !Object.entries(type.settings).some(([name, value]) => name === fault.name && value))
      throw error;
    const settings = { ...type.settings, [fault.name]: undefined };
    const outcome = await takeEventType(taking, { ...type, settings });
    return { ...outcome, problems: [`Left out ${fault.reason}`, ...outcome.problems] };
  }
}
