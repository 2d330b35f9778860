import type { AnyDesc, DescFile } from '@bufbuild/protobuf';

type Element = Exclude<AnyDesc, { kind: 'file' | 'extension' | 'oneof' }>;

// A location is a path of field numbers and indexes into descriptor.proto's FileDescriptorProto.
function locate(element: Element): { file: DescFile; path: number[] } {
  const below = (parent: Element, ...steps: number[]) => {
    const { file, path } = locate(parent);
    return { file, path: [...path, ...steps] };
  };
  switch (element.kind) {
    case 'service':
      return { file: element.file, path: [6, element.file.proto.service.indexOf(element.proto)] };
    case 'rpc':
      return below(element.parent, 2, element.parent.proto.method.indexOf(element.proto));
    case 'message':
      return element.parent
        ? below(element.parent, 3, element.parent.proto.nestedType.indexOf(element.proto))
        : { file: element.file, path: [4, element.file.proto.messageType.indexOf(element.proto)] };
    case 'enum':
      return element.parent
        ? below(element.parent, 4, element.parent.proto.enumType.indexOf(element.proto))
        : { file: element.file, path: [5, element.file.proto.enumType.indexOf(element.proto)] };
    case 'enum_value':
      return below(element.parent, 2, element.parent.proto.value.indexOf(element.proto));
    case 'field':
      return below(element.parent, 2, element.parent.proto.field.indexOf(element.proto));
  }
}

const camelCase = (name: string) => name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());

/** The element's comment in its proto file, with the field names in it spelled as over REST. */
export function commentOf(element: Element): string {
  const { file, path } = locate(element);
  const location = file.proto.sourceCodeInfo?.location.find((known) => known.path.join() === path.join());
  return (location?.leadingComments ?? '')
    .replace(/\s+/g, ' ')
    .replace(/`[a-z]+(_[a-z]+)+`/g, camelCase)
    .trim();
}
