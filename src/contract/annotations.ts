import { getOption, type DescField, type DescMethod } from '@bufbuild/protobuf';
import { registry } from './descriptors.js';

/** The value of a custom option, or its type's zero value where it is not set. */
export function optionOf(element: DescMethod | DescField, name: string): unknown {
  const extension = registry.getExtension(name);
  if (!extension) throw new Error(`The contract has no option ${name}`);
  return getOption(element, extension);
}

export type Permission =
  | 'any'
  | 'admin'
  | 'read'
  | 'manage'
  | 'emit'
  | 'invite'
  | 'steer'
  | 'cancel'
  | 'operate'
  | 'read_operations'
  | 'read_all_orgs'
  | 'create_org';

export function permissionOf(method: DescMethod): Permission {
  const number = optionOf(method, 'hookline.v1.permission') as number;
  const value = registry.getEnum('hookline.v1.Permission')?.value[number];
  if (!number || !value) throw new Error(`${method.name} does not say who may call it`);
  return value.localName.toLowerCase() as Permission;
}
