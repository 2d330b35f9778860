// What a Svix destination becomes. Svix gives no secret of one, so each is made disabled.
import type { Values } from '../../../contract/option-values.js';
import type { Field } from '../file/line-fields.js';
import type { EndpointOptions, Reading } from '../items.js';
import { withUrlCredentials } from '../url-credentials.js';
import { isObject, thoseThatHold } from '../values.js';
import { chosenIdOf, type Identified } from './convert.js';
import { readKnown, REWRITE_IT, unknownMembers, type Transformation } from './members.js';

interface Destination extends Identified {
  status?: string;
  eventTypes?: string[];
  channels?: string[];
  metadata?: Record<string, string>;
}

type Config = Partial<Record<string, string>>;

const text = (name: string): Field => ({ name, type: 'string' });
const required = (name: string): Field => ({ ...text(name), required: true });

const destinationFields: Field[] = [
  ...['id', 'uid', 'status'].map(text),
  ...['eventTypes', 'channels'].map((name): Field => ({ ...text(name), container: 'list' })),
  { ...text('metadata'), container: 'map' },
];

/** Read apart, or of no bearing on what a message holds. */
const OTHER_MEMBERS = [
  ...['type', 'config', 'batchSize', 'maxWaitSecs'],
  ...['currentIterator', 'failureReason', 'nextRetryAt', 'createdAt', 'updatedAt'],
];

const awsFields = ['region', 'accessKeyId', 'roleArn', 'externalId'].map(text);
const credentialsOf = ({ roleArn, accessKeyId }: Config) => (roleArn ? { roleArn } : { accessKeyId });

/** The body that each type's standard transformation gives an event. */
const AS_SVIX_SENDS =
  'function transform(event) {\n  return { body: { payload: event.data, eventType: event.type } };\n}\n';

const ONE_PAYLOAD_EACH = 'constpayloads=input.events.map((event)=>JSON.stringify(event))return{payloads}';

interface Type {
  fields: Field[];
  /** The body of the handler that Svix gives every new destination, as `essenceOf` leaves it. */
  standardHandler: string;
  /** Throws if there is no counterpart. */
  destination(config: Config): EndpointOptions['destination'];
  /** What its consumer will find changed. */
  difference?: string;
}

const TYPES: Record<string, Type> = {
  sqs: {
    fields: [required('queueUrl'), text('endpointUrl'), ...awsFields],
    standardHandler: 'constmessages=input.events.map((event)=>({payload:event}))return{messages}',
    destination(config) {
      if (config.endpointUrl)
        throw new Error("Not made: it has an endpointUrl, and Hookline sends only to AWS's SQS");
      return { sqs: { queueUrl: config.queueUrl ?? '', credentials: credentialsOf(config) } };
    },
  },
  eventBridge: {
    fields: [required('eventBusName'), text('detailType'), ...awsFields],
    standardHandler: ONE_PAYLOAD_EACH,
    destination: (config) => ({
      eventBridge: {
        region: config.region ?? '',
        eventBus: config.eventBusName ?? '',
        credentials: credentialsOf(config),
      },
    }),
    difference: "its events get another source and detail-type, which the bus's rules must match",
  },
  amazonS3: {
    fields: [required('bucket'), text('endpointUrl'), ...awsFields],
    standardHandler: 'return{config:{format:"jsonl"key:"object-generated-by-svix"}data:input.events}',
    destination: (config) => ({
      s3: {
        bucket: config.bucket ?? '',
        region: config.region,
        endpoint: config.endpointUrl,
        credentials: credentialsOf(config),
      },
    }),
    difference: 'each event becomes an object of its own, named YYYY/MM/DD/ID.json',
  },
  rabbitMq: {
    fields: [required('uri'), required('routingKey')],
    standardHandler: ONE_PAYLOAD_EACH,
    destination({ uri = '', routingKey }) {
      const { rabbitmq } =
        withUrlCredentials({ destination: { rabbitmq: { url: uri, routingKey } } }).destination ?? {};
      // Nothing says whether the URI's password is the real one or a mask.
      return { rabbitmq: rabbitmq && { ...rabbitmq, password: undefined } };
    },
  },
};

/** A script without its comments and layout. */
const essenceOf = (code: string) => code.replace(/\/\*.*?\*\/|[\s;,]/gs, '');

export const hasCounterpart = ({ type }: Values) => typeof type === 'string' && Object.hasOwn(TYPES, type);

/** Throws if the endpoint cannot be made. */
export function fromDestination(orgId: string, answer: Values, transformation: Transformation): Reading {
  const type = TYPES[String(answer.type)] as Type;
  const destination = readKnown(answer, destinationFields) as Destination;
  const givenConfig = isObject(answer.config) ? answer.config : {};
  const config = readKnown(givenConfig, type.fields) as Config;
  const unknown = [
    ...unknownMembers(answer, destinationFields, OTHER_MEMBERS),
    ...unknownMembers(givenConfig, type.fields).map((name) => `config.${name}`),
  ];
  const { code, enabled = true } = transformation ?? {};
  const isOwn = code && essenceOf(code) !== `functionhandler(input){${type.standardHandler}}`;
  return {
    item: {
      kind: 'endpoint',
      orgId,
      uid: chosenIdOf(destination),
      checksNoSignature: true,
      disabled: !['enabled', 'retrying'].includes(destination.status ?? ''),
      options: {
        destination: type.destination(config),
        // Unlike at an endpoint, an empty list lets everything through here.
        eventTypes: destination.eventTypes ?? null,
        channels: destination.channels ?? null,
        metadata: destination.metadata,
        transform: AS_SVIX_SENDS,
        ordered: true,
        // The installation's defaults must not change what the consumer gets.
        format: null,
        thin: false,
        filter: null,
        batch: null,
        orderedByKey: false,
      },
      obstacles: thoseThatHold({
        "its role must trust Hookline and the org's new external id": config.roleArn,
        [`it has a transformation, ${REWRITE_IT}`]: enabled && isOwn,
        [type.difference ?? '']: type.difference,
        [`it has settings that the importer does not know: ${unknown.join(', ')}`]: unknown.length,
      }),
    },
    remarks: thoseThatHold({
      [`Left out its switched-off transformation, ${REWRITE_IT}`]: !enabled && isOwn,
    }),
  };
}
