import { ScalarType } from '@bufbuild/protobuf';
import { FieldDescriptorProto_Label as Label } from '@bufbuild/protobuf/wkt';
import { file_buf_validate_validate as file } from '@bufbuild/protovalidate/gen/buf/validate/validate_pb.js';

const indent = (lines) => lines.map((line) => `  ${line}`);
const block = (head, lines) => [`${head} {`, ...indent(lines), '}'];

function printField({ proto, oneof }) {
  const label = oneof ? '' : proto.label === Label.REPEATED ? 'repeated ' : 'optional ';
  const type = proto.typeName || ScalarType[proto.type].toLowerCase();
  return `${label}${type} ${proto.name} = ${proto.number};`;
}

function printEnum({ name, values }) {
  return block(
    `enum ${name}`,
    values.map((value) => `${value.name} = ${value.number};`),
  );
}

function printMessage(message) {
  return block(`message ${message.name}`, [
    ...message.members.flatMap((member) =>
      member.kind === 'oneof'
        ? block(`oneof ${member.name}`, member.fields.map(printField))
        : printField(member),
    ),
    ...message.nestedEnums.flatMap(printEnum),
    ...message.nestedMessages.flatMap(printMessage),
  ]);
}

/** No npm package ships buf/validate/validate.proto, so it is printed from the validator's own descriptor. */
export function printValidateProto() {
  return [
    '// Generated from the descriptor in @bufbuild/protovalidate (Apache-2.0, Buf Technologies). Do not edit.',
    'syntax = "proto2";',
    `package ${file.proto.package};`,
    ...file.proto.dependency.map((path) => `import "${path}";`),
    `option go_package = "${file.proto.options.goPackage}";`,
    ...file.extensions.flatMap((field) => block(`extend ${field.extendee.typeName}`, [printField(field)])),
    ...file.enums.flatMap(printEnum),
    ...file.messages.flatMap(printMessage),
    '',
  ].join('\n');
}
