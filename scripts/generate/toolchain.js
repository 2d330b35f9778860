import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const debianPackageOf = {
  protoc: 'protobuf-compiler',
  grpc_python_plugin: 'protobuf-compiler-grpc',
  'protoc-gen-mypy': 'mypy-protobuf',
  'protoc-gen-mypy_grpc': 'mypy-protobuf',
  'protoc-gen-go': 'protoc-gen-go',
  'protoc-gen-go-grpc': 'protoc-gen-go-grpc',
};

export function findTool(name) {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name));
  return candidates.find((path) => existsSync(path));
}

export const missingTools = () => Object.keys(debianPackageOf).filter((name) => !findTool(name));

export function installAdvice(tools) {
  const packages = new Set(tools.map((name) => debianPackageOf[name]));
  return [
    `Generating the Python and Go clients needs these programs on PATH: ${tools.join(', ')}.`,
    `On Debian 12: sudo apt-get install ${[...packages].join(' ')}`,
  ].join('\n');
}
