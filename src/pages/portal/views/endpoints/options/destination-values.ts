// A queue, bus, bucket or exchange as the form holds it, and as the API takes it.
import { REDACTED } from '../../../../shared/rest/client.js';
import { refusal } from '../../../../shared/rest/request.js';
import type { AwsCredentials, Destination, EndpointKind } from '../../../../shared/rest/types.js';

/** Each kind's member of `destination`. */
const members = { sqs: 'sqs', event_bridge: 'eventBridge', s3: 's3', rabbitmq: 'rabbitmq' } as const;

export type DestinationKind = keyof typeof members;

export const isDestination = (kind: EndpointKind): kind is DestinationKind => kind in members;

function credentialsOf({
  accessKeyId = '',
  secretAccessKey = '',
  roleArn = '',
}: Partial<AwsCredentials> = {}) {
  return { isRole: !accessKeyId, accessKeyId, secretAccessKey, roleArn };
}

/** Every kind has its values, so that trying another kind loses nothing. */
export function destinationValuesOf({ sqs, eventBridge, s3, rabbitmq }: Destination = {}) {
  return {
    sqs: { queueUrl: '', ...sqs, credentials: credentialsOf(sqs?.credentials) },
    eventBridge: {
      region: '',
      eventBus: '',
      ...eventBridge,
      credentials: credentialsOf(eventBridge?.credentials),
    },
    s3: {
      bucket: '',
      region: '',
      prefix: '',
      endpoint: '',
      ...s3,
      credentials: credentialsOf(s3?.credentials),
    },
    rabbitmq: { url: '', exchange: '', routingKey: '', username: '', password: '', ...rabbitmq },
  };
}

type Values = ReturnType<typeof destinationValuesOf>;
export type AwsMember = Exclude<keyof Values, 'rabbitmq'>;

/** A role's keys are sent to AWS alone, so a compatible store needs an access key. */
export const mayUseRole = (values: Values, member: AwsMember) =>
  member !== 's3' || !values.s3.endpoint.trim();

export const usesRole = (values: Values, member: AwsMember) =>
  values[member].credentials.isRole && mayUseRole(values, member);

/** The fields that say where messages go, as one text. */
export function placeOf(kind: DestinationKind, values: Values): string {
  const { credentials, username, password, ...place } = values[members[kind]] as Record<string, string>;
  return JSON.stringify(Object.values(place).map((text) => text.trim()));
}

/** The field of the secret that is stored and has not been typed over, if there is one. */
export function keptSecretsOf(kind: DestinationKind, values: Values): string[] {
  const member = members[kind];
  if (member === 'rabbitmq')
    return values.rabbitmq.password === REDACTED ? ['destination.rabbitmq.password'] : [];
  const isKept = !usesRole(values, member) && values[member].credentials.secretAccessKey === REDACTED;
  return isKept ? [`destination.${member}.credentials.secretAccessKey`] : [];
}

export function destinationFrom(kind: DestinationKind, values: Values): Destination {
  const member = members[kind];
  if (member === 'rabbitmq') return { rabbitmq: values.rabbitmq };
  const { roleArn, accessKeyId, secretAccessKey } = values[member].credentials;
  const credentials: Record<string, string> = usesRole(values, member)
    ? { roleArn }
    : { accessKeyId, secretAccessKey };
  const blank = Object.entries(credentials).filter(([, text]) => !text.trim());
  if (blank.length > 0)
    throw refusal(
      blank.map(([name]) => `destination.${member}.credentials.${name}`),
      'This is required.',
    );
  return { [member]: { ...values[member], credentials } };
}

/** The fields that show their own refusals. */
export function destinationFieldsOf(kind: DestinationKind, values: Values): string[] {
  const member = members[kind];
  const credentials = credentialNamesOf(values, member).map((name) => `credentials.${name}`);
  return [...Object.keys(values[member]).filter((name) => name !== 'credentials'), ...credentials].map(
    (name) => `destination.${member}.${name}`,
  );
}

function credentialNamesOf(values: Values, member: keyof Values): string[] {
  if (member === 'rabbitmq') return [];
  return usesRole(values, member) ? ['roleArn'] : ['accessKeyId', 'secretAccessKey'];
}
