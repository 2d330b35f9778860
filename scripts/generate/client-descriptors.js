// Python and Go keep one registry of descriptors per process, and a second copy of a file or type in it is fatal.
// So the clients' descriptors name nothing that another library might register too.
import { execFileSync } from 'node:child_process';
import { fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';

const OPTIONS_FILE = 'hookline/v1/options.proto';

/** Every protobuf runtime brings these files itself. */
export const isWellKnown = (name) => name.startsWith('google/protobuf/');

function build(...selection) {
  const args = ['build', ...selection, '--as-file-descriptor-set', '-o', '-'];
  const built = execFileSync('node_modules/.bin/buf', args, {
    maxBuffer: Infinity,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  // Annotations are extensions, which are unknown fields here.
  return fromBinary(FileDescriptorSetSchema, built, { readUnknownFields: false }).file;
}

/** The contract without its annotations and the files that define them, which only the server reads. */
export function contractFiles() {
  const isKept = (name) => isWellKnown(name) || (name.startsWith('hookline/') && name !== OPTIONS_FILE);
  const files = build('--path', 'proto/hookline').filter(({ name }) => isKept(name));
  for (const file of files) file.dependency = file.dependency.filter(isKept);
  return files;
}

/** The parts of google.rpc that errors carry, moved to `hookline.rpc`. The wire format is the same. */
export function errorFiles() {
  const types = ['Status', 'ErrorInfo', 'BadRequest', 'RetryInfo'];
  const folder = 'node_modules/google-proto-files/google/rpc';
  const files = build('--path', folder, ...types.flatMap((name) => ['--type', `google.rpc.${name}`]));
  for (const file of files.filter(({ name }) => !isWellKnown(name))) {
    file.package = 'hookline.rpc';
    file.options = undefined;
    file.sourceCodeInfo = undefined;
    for (const field of file.messageType.flatMap(fieldsOf).filter(({ typeName }) => typeName)) {
      field.typeName = field.typeName.replace('.google.rpc.', '.hookline.rpc.');
    }
  }
  return files;
}

const fieldsOf = (message) => [...message.field, ...message.nestedType.flatMap(fieldsOf)];
