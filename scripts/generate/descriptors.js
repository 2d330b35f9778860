import { execFileSync } from 'node:child_process';
import { fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';

const sources = [
  'proto/hookline',
  'node_modules/grpc-health-check/proto/health',
  // So that grpcurl can print an error's details.
  'node_modules/google-proto-files/google/rpc/error_details.proto',
];

/** The contract as the server reads it at run time: for validation, reflection, routes and OpenAPI. */
export function buildDescriptorSet() {
  const paths = sources.flatMap((path) => ['--path', path]);
  const built = execFileSync('node_modules/.bin/buf', [
    'build',
    ...paths,
    '--as-file-descriptor-set',
    '-o',
    '-',
  ]);
  const set = fromBinary(FileDescriptorSetSchema, built);
  for (const file of set.file) {
    if (file.package !== 'hookline.v1') file.sourceCodeInfo = undefined;
  }
  return set;
}
