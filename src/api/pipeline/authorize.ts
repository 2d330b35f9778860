import { isFieldSet, type DescMethod, type Message } from '@bufbuild/protobuf';
import {
  consoleUseOf,
  hasMark,
  permissionOf,
  worksWithoutData,
  type Permission,
} from '../../contract/annotations.js';
import type { Scope } from '../../rules/access/tokens.js';
import { Refusal } from '../../rules/errors.js';
import { isOperator } from '../../store/access/audit.js';
import type { Key } from '../../store/access/keys.js';
import { changedBy, restNameOf } from '../requests/update-mask.js';
import type { Caller } from './authenticate.js';

function lacks({ kind, scopes }: Caller, ...anyOf: Scope[]): string | undefined {
  if (anyOf.some((scope) => scopes.includes(scope))) return undefined;
  if (kind === 'admin') {
    return 'The admin key manages no endpoints, since they live and die with a stored key. Create a key with the scope webhook:manage (POST /v1/keys) and use that';
  }
  if (kind === 'console') return 'This console link is read-only';
  return kind === 'link'
    ? 'This portal link does not allow that'
    : `This needs the scope ${anyOf.join(' or ')}`;
}

const objections: Record<Permission, (caller: Caller) => string | undefined> = {
  any: () => undefined,
  admin: ({ kind }) => (kind === 'admin' ? undefined : 'This needs the admin key'),
  read: (caller) => lacks(caller, 'webhook:read', 'webhook:manage'),
  manage: (caller) => lacks(caller, 'webhook:manage'),
  emit: (caller) => lacks(caller, 'event:emit'),
  invite: (caller) =>
    caller.kind === 'link' ? 'A portal link cannot make links' : lacks(caller, 'webhook:manage'),
  steer: (caller) => lacks(caller, isOperator(caller) ? 'event:manage' : 'webhook:manage'),
  create_org: (caller) => lacks(caller, 'org:create'),
  cancel: (caller) => lacks(caller, 'event:manage'),
  operate: (caller) => lacks(caller, 'webhook:manage', 'event:manage'),
  read_operations: (caller) => lacks(caller, 'webhook:read', 'webhook:manage', 'event:manage'),
  pull: ({ pullsFrom }) => (pullsFrom ? undefined : "This needs the endpoint's pull token"),
  read_all_orgs: (caller) =>
    caller.orgId === undefined ? objections.read(caller) : 'This needs the admin key or a service key',
};

export function mayUse(caller: Caller, permission: Permission): boolean {
  return objections[permission](caller) === undefined;
}

export function authorize(caller: Caller, permission: Permission): void {
  const objection = objections[permission](caller);
  if (objection) throw new Refusal('forbidden', objection);
}

/** `deed` is a way to learn events' data, or to have it sent somewhere. */
export function requireData({ hideData }: Caller, deed: string): void {
  if (hideData) throw new Refusal('forbidden', `A key or link with hideData cannot ${deed}`);
}

/** Refuses to make or change a key that has more rights than the caller may pass on. */
export function authorizeFor(caller: Caller, key: Pick<Key, 'scopes' | 'hideData'>): void {
  if (key.scopes.includes('admin') && caller.keyId !== undefined)
    throw new Refusal('forbidden', 'Only the admin key itself makes or changes a key with the scope admin');
  if (!key.hideData) requireData(caller, 'roll, change or revoke a key that lacks hideData');
}

/** What a caller makes has `hideData` if that is asked for, or if the caller has it. */
export function inheritedHideData(caller: Caller, request: { hideData: boolean }): true | undefined {
  return request.hideData || caller.hideData;
}

const READS: Permission[] = ['any', 'read', 'read_operations', 'read_all_orgs'];

/** Returns the function that refuses whoever may not call the method. */
export function guardOf(method: DescMethod): (caller: Caller) => void {
  const permission = permissionOf(method);
  const consoleUse = consoleUseOf(method) ?? READS.find((read) => read === permission);
  const forConsole = consoleUse === 'named' ? 'steer' : consoleUse;
  const needsData = !worksWithoutData(method);
  return (caller) => {
    if (caller.pullsFrom && permission !== 'pull')
      throw new Refusal('forbidden', 'A pull token only pulls and acknowledges messages');
    const needed = caller.kind === 'console' ? forConsole : permission;
    if (!needed) throw new Refusal('forbidden', 'A console link does not allow that');
    if (caller.kind === 'console' && consoleUse === 'named' && caller.keyId === undefined)
      throw new Refusal('forbidden', 'A console link allows that only if a key with the scope admin made it');
    authorize(caller, needed);
    if (needsData) requireData(caller, `call ${method.name}`);
  };
}

/** Refuses a request with a field that the caller may not give or change. */
export function authorizeFields(caller: Caller, method: DescMethod, message: Message): void {
  if (!caller.hideData) return;
  for (const field of method.input.fields)
    if (hasMark(field, 'needs_data') && isFieldSet(message, field))
      requireData(caller, `give ${restNameOf(field)}`);
  for (const field of changedBy({ method, message }))
    if (!hasMark(field, 'changes_without_data')) requireData(caller, `change ${restNameOf(field)}`);
}
