// The option `destination`, as a line gives it and as it compares with the stored one.
import type { Webhook } from '../../../clients/typescript/src/index.js';
import { REDACTED } from '../../contract/credentials.js';
import { memberOf, type DestinationOption } from '../../contract/endpoint-kinds.js';
import type { AwsCredentials } from '../../destinations/aws/options.js';
import { serviceOf } from '../../destinations/kinds.js';
import { Refusal } from '../../rules/errors.js';
import { withJsonName } from '../terminal/field-names.js';
import { leavesOf, storedForm } from './values.js';

/** The members of any kind that say who sends. */
interface Login {
  credentials?: AwsCredentials;
  username?: string;
  password?: string;
}

const tidy = (destination: unknown) =>
  storedForm({ destination }).destination as DestinationOption | undefined;

/** A secret that is absent or `[redacted]` is the stored one, if there is one. So is a login that is left out whole. */
export function keepingLogin(given: DestinationOption, stored: Webhook['destination']): DestinationOption {
  const { name } = memberOf(given);
  const { credentials, username, password, ...place } = (tidy(given)?.[name] ?? {}) as Login;
  const kept = (tidy(stored)?.[name] ?? {}) as Login;
  const secret = (text: string | undefined, keptText: string | undefined) =>
    text === undefined || text === REDACTED ? keptText : text;
  const secretAccessKey = credentials?.roleArn
    ? credentials.secretAccessKey
    : secret(credentials?.secretAccessKey, kept.credentials?.secretAccessKey);
  const login = {
    credentials: credentials ? { ...credentials, secretAccessKey } : kept.credentials,
    username: username ?? kept.username,
    password: secret(password, kept.password),
  };
  return tidy({ [name]: { ...place, ...login } }) ?? given;
}

/** The path of a member without which the endpoint cannot be active, if one is absent. */
export function missingMemberOf(destination: DestinationOption): string | undefined {
  const { name, options, rules } = serviceOf(destination);
  const path = rules.missingSecret(options);
  return path && withJsonName({ path: `destination.${name}.${path}`, message: '' }).path;
}

/** The destination as the server would store it, such as with no slash after a prefix. One that it would refuse stays. */
export function asStored(destination: DestinationOption, stored: Webhook['destination']): DestinationOption {
  const { name, options, rules } = serviceOf(destination);
  // The server has allowed the origin that it stores, and any other is a difference anyway.
  const origins = [...leavesOf(stored, '').values()].map((text) => /^\w+:\/\/[^/]+/.exec(String(text))?.[0]);
  const allowedOrigins = new Set(origins.filter((origin) => origin !== undefined));
  try {
    return tidy({ [name]: rules.read(options, { allowedOrigins, allowedPorts: [] }) }) ?? destination;
  } catch (error) {
    if (error instanceof Refusal) return destination;
    throw error;
  }
}

/** Its members by path, without those that match. */
export function membersOf(destination: unknown, without: RegExp): Map<string, unknown> {
  return new Map([...leavesOf(tidy(destination), '')].filter(([path]) => !without.test(path)));
}
