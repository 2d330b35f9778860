// Who gets events' data. The contract marks the fields that hold it, so a new call is covered without code of its own.
import type { DescField, DescMessage, DescMethod } from '@bufbuild/protobuf';
import type { Uses } from '../../context.js';
import { hasMark, permissionOf, type FieldMark } from '../../contract/annotations.js';
import { REDACTED } from '../../contract/credentials.js';
import type { Values } from '../../contract/option-values.js';
import { recordReads, type Read } from '../../manage/audit.js';
import { objectMembers } from '../../rules/json/json-text.js';
import { isOperator } from '../../store/access/audit.js';
import type { EventRef } from '../../store/events/events.js';
import { groupBy } from '../../support/group-by.js';
import type { Call } from '../call.js';
import { actorOf, type Caller } from './authenticate.js';

/** A marked field, with the fields that lead from an answer to the messages that have it. */
interface Place {
  route: DescField[];
  field: DescField;
}

function placesIn(message: DescMessage, mark: FieldMark, route: DescField[] = []): Place[] {
  return message.fields.flatMap((field) => {
    if (hasMark(field, mark)) return [{ route, field }];
    return field.message && !route.includes(field) ? placesIn(field.message, mark, [...route, field]) : [];
  });
}

function membersOf(holder: Values, { localName, fieldKind }: DescField): Values[] {
  const value = holder[localName] as Values | Values[] | undefined;
  if (value === undefined) return [];
  return fieldKind === 'message' ? [value as Values] : (Object.values(value) as Values[]);
}

/** Each message of the answer that has a value at one of the places, with that field. */
function filledIn(answer: unknown, places: Place[]): [holder: Values, field: DescField][] {
  return places.flatMap(({ route, field }) =>
    route
      .reduce((holders, step) => holders.flatMap((holder) => membersOf(holder, step)), [answer as Values])
      .filter((holder) => (holder[field.localName] as string | Buffer | undefined)?.length)
      .map((holder): [Values, DescField] => [holder, field]),
  );
}

/** A filter's paths alone. Its conditions would say what the data of each event that passed or failed them is. */
export function withoutConditions(filter: string): string {
  return JSON.stringify(Object.fromEntries((objectMembers(filter) ?? []).map(([path]) => [path, REDACTED])));
}

const isAudited = (caller: Caller) =>
  !caller.hideData && (isOperator(caller) || caller.operatorKeyId !== undefined);

const auditedCalls = new WeakSet<Call>();

async function audit(context: Uses<'store' | 'clock' | 'newId'>, call: Call, reads: Read[]): Promise<void> {
  const { caller, method } = call;
  if (!isAudited(caller) || reads.length === 0) return;
  await recordReads(context, actorOf(caller), reads, {
    call: method.name,
    operatorKeyId: caller.operatorKeyId,
  });
  auditedCalls.add(call);
}

/** Call before answering with the events' data, or with anything that may quote it. */
export function auditRead(context: Uses<'store' | 'clock' | 'newId'>, call: Call, events: EventRef[]) {
  const reads = [...groupBy(events, ({ orgId }) => orgId)].map(([orgId, own]) => ({
    orgId,
    eventIds: [...new Set(own.map(({ _id }) => _id))],
  }));
  return audit(context, call, reads);
}

/** Call before a stream of the org's events begins. */
export function auditStream(context: Uses<'store' | 'clock' | 'newId'>, call: Call, read: Read) {
  return audit(context, call, [read]);
}

/**
 * Returns the function that each answer of the method passes. It takes out what a caller with `hideData` must not see,
 * and throws if data is about to leave without its audit entry.
 */
export function screenOf(method: DescMethod): <Answer>(answer: Answer, call: Call) => Answer {
  const [data, conditions] = [placesIn(method.output, 'event_data'), placesIn(method.output, 'conditions')];
  // An emit's answer holds the data that its caller has just sent.
  const needsAudit = permissionOf(method) !== 'emit';
  return (answer, call) => {
    if (call.caller.hideData) {
      for (const [holder, { localName, parent }] of filledIn(answer, data)) {
        holder[localName] = undefined;
        if ('dataHidden' in parent.field) holder.dataHidden = true;
      }
      for (const [holder, { localName }] of filledIn(answer, conditions))
        holder[localName] = withoutConditions(holder[localName] as string);
    } else if (needsAudit && isAudited(call.caller) && !auditedCalls.has(call)) {
      if (filledIn(answer, data).length > 0) throw new Error(`${method.name} did not audit its read`);
    }
    return answer;
  };
}
