import type { Sender } from '../../egress/http/sender.js';
import type { Outcome } from '../../rules/delivery/outcome.js';
import { SECOND } from '../../rules/time.js';
import { awsService } from '../aws/aws-service.js';
import { readCode, type CallAws } from '../aws/call.js';
import { sendEntries, type EntryService } from '../aws/entries.js';
import { outcomeOfError, type Wording } from '../aws/errors.js';
import { originOf } from '../aws/options.js';
import { Remembered } from '../aws/remembered.js';
import type { Outgoing, Service, ServiceContext } from '../service-kind.js';
import type { EventBridgeOptions } from './kind.js';

/** AWS says "less than 1MB", which is this however a megabyte is counted. */
const MAX_BYTES = 999_999;
const MAX_TYPE_LENGTH = 128;
/** What an entry's time counts for. */
const TIME_BYTES = 14;
const SOURCE = 'hookline';
/** Each look-up draws on the customer's quota for managing EventBridge, so there is not one for each call. */
const LOOK_UP_EVERY_MS = 10 * SECOND;

const WORDING: Wording = {
  service: 'EventBridge',
  permission: 'events:PutEvents and events:DescribeEventBus on the bus',
  advice: {
    ResourceNotFound: 'The event bus does not exist. Check its name and its region',
    NotAuthorizedForSource: "The bus's policy does not allow events from this source",
    NotAuthorizedForDetailType: "The bus's policy does not allow events of this type",
  },
  aboutMessage: {
    MalformedDetail: 'EventBridge takes only a JSON object, with whole numbers of at most 64 bits',
    Validation: 'The message is too large for EventBridge, or not valid there',
  },
};

interface Result {
  Entries?: { EventId?: string; ErrorCode?: string }[];
}

function entryOf({ message: { head }, body }: Outgoing, EventBusName: string, Source: string) {
  const Detail = body.toString();
  if (!/^\s*\{/.test(Detail))
    return { problem: 'The message is not a JSON object, and EventBridge takes nothing else' };
  if (head.type.length > MAX_TYPE_LENGTH)
    return {
      problem: `The event's type is longer than the ${MAX_TYPE_LENGTH} characters that EventBridge takes`,
    };
  const Time = Math.floor(head.timestamp.getTime() / SECOND);
  const entry = { EventBusName, Source, DetailType: head.type, Time, Detail };
  return { entry, bytes: TIME_BYTES + Source.length + head.type.length + body.length };
}

export function createService(context: ServiceContext, sender: Sender): Service<EventBridgeOptions> {
  const { clock, policy } = context;
  const busProblems = new Remembered<Outcome | undefined>(clock, (problem) =>
    problem ? SECOND : LOOK_UP_EVERY_MS,
  );

  const locate = ({ region }: EventBridgeOptions) => ({
    region,
    origin: policy.awsEndpoints.EVENTBRIDGE ?? originOf('events', region),
  });

  function act(options: EventBridgeOptions, call: CallAws, action: string, input: object) {
    const { region, origin } = locate(options);
    const headers = { 'content-type': 'application/x-amz-json-1.1', 'x-amz-target': `AWSEvents.${action}` };
    return call({
      service: 'events',
      region,
      url: `${origin}/`,
      headers,
      body: Buffer.from(JSON.stringify(input)),
    });
  }

  /** EventBridge drops an event for a bus that does not exist, and reports no error. So the bus is looked up first. */
  async function findBus(options: EventBridgeOptions, call: CallAws): Promise<Outcome | undefined> {
    const answer = await act(options, call, 'DescribeEventBus', { Name: options.eventBus });
    if ('silence' in answer) return answer.silence;
    if ('result' in answer) return undefined;
    return outcomeOfError(answer.refusal, { ...WORDING, aboutMessage: {} });
  }

  const busAt = (options: EventBridgeOptions, call: CallAws): EntryService<object> => ({
    wording: WORDING,
    maxBytes: MAX_BYTES,
    entryOf: (message) => entryOf(message, options.eventBus, policy.eventSource || SOURCE),
    call: (Entries) => act(options, call, 'PutEvents', { Entries }),
    resultAt(result, place) {
      const { EventId, ErrorCode } = (result as Result | undefined)?.Entries?.[place] ?? {};
      if (ErrorCode) return { code: readCode(ErrorCode) };
      return EventId ? 'taken' : undefined;
    },
  });

  return awsService(context, sender, {
    locate,
    async open({ options, identity }, call) {
      const problem = await busProblems.get(identity.id, () => findBus(options, call));
      return problem ?? ((messages) => sendEntries(busAt(options, call), messages));
    },
  });
}
