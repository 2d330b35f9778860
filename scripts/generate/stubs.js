import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { create, toBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { contractFiles, errorFiles, isWellKnown } from './client-descriptors.js';
import { findTool } from './toolchain.js';

const GO_MODULE = 'hookline';

const ownNames = (files) => files.map(({ name }) => name).filter((name) => !isWellKnown(name));

function protoc(files, args) {
  writeFileSync(
    'client.binpb',
    toBinary(FileDescriptorSetSchema, create(FileDescriptorSetSchema, { file: files })),
  );
  execFileSync('protoc', ['--descriptor_set_in=client.binpb', ...args], { stdio: 'inherit' });
}

export function generatePython(out) {
  const files = [...contractFiles(), ...errorFiles()];
  // A Python module's import path is its proto file's path.
  const relocate = (name) => (isWellKnown(name) ? name : `hookline/gen/${basename(name)}`);
  for (const file of files) {
    file.name = relocate(file.name);
    file.dependency = file.dependency.map(relocate);
  }
  protoc(files, [`--python_out=${out}`, `--mypy_out=quiet:${out}`, ...ownNames(files)]);
  protoc(files, [
    `--plugin=protoc-gen-grpc_python=${findTool('grpc_python_plugin')}`,
    `--grpc_python_out=${out}`,
    `--mypy_grpc_out=quiet:${out}`,
    ...ownNames(files.filter(({ service }) => service.length > 0)),
  ]);
  writeFileSync(`${out}/hookline/gen/__init__.py`, '');
}

export function generateGo(out) {
  const files = contractFiles();
  const importPaths = ownNames(files).map((name) => `M${name}=${GO_MODULE}/gen/hooklinev1`);
  const options = [`module=${GO_MODULE}`, ...importPaths].join(',');
  protoc(files, [`--go_out=${options}:${out}`, `--go-grpc_out=${options}:${out}`, ...ownNames(files)]);
}
