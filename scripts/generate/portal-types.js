// Prints the types of the REST API's answers for the portal, which can load nothing of the server's.
import { FeatureSet_FieldPresence as Presence } from '@bufbuild/protobuf/wkt';
import * as rest from './rest-form.js';

const isTime = (message) => message?.typeName === 'google.protobuf.Timestamp';

function itemType(registry, field) {
  if (rest.jsonTextName(registry, field)) return 'unknown';
  if (isTime(field.message)) return 'string';
  return (field.message ?? field.enum)?.name ?? rest.scalarType(field);
}

function printType(registry, type) {
  if (type.kind === 'enum') return `export type ${type.name} = ${rest.printUnion(rest.enumWords(type))};`;
  const members = type.fields.map((field) => ({
    name: rest.restName(registry, field),
    type: rest.printContainer(field.fieldKind, itemType(registry, field)),
    isOptional: field.presence === Presence.EXPLICIT,
    comment: rest.commentOf(field),
  }));
  return `export interface ${type.name} ${rest.printMembers(members)}`;
}

export function printPortalTypes(registry) {
  const methods = [...registry]
    .filter(({ kind, typeName }) => kind === 'service' && typeName.startsWith('hookline.'))
    .flatMap((service) => service.methods);
  const types = new Set(
    methods.filter(({ methodKind }) => methodKind === 'unary').map(({ output }) => output),
  );
  // A loop over a set also visits what is added to it meanwhile.
  for (const { fields = [] } of types) {
    for (const inner of fields.map((field) => field.message ?? field.enum)) {
      if (inner && !isTime(inner)) types.add(inner);
    }
  }
  return `${[rest.HEADER, ...[...types].map((type) => printType(registry, type))].join('\n\n')}\n`;
}
