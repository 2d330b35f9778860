version: v2
modules:
  - path: proto
    excludes: [proto/gen]
    lint:
      use: [STANDARD, COMMENTS]
    breaking:
      use: [FILE]
  # Imports come from npm packages, so that no schema registry is needed.
  - path: proto/gen
    lint:
      ignore: [proto/gen]
    breaking:
      ignore: [proto/gen]
  - path: node_modules/google-proto-files
    includes:
      - node_modules/google-proto-files/google/api
      - node_modules/google-proto-files/google/rpc
    lint:
      ignore: [node_modules/google-proto-files]
  - path: node_modules/grpc-health-check/proto
    lint:
      ignore: [node_modules/grpc-health-check/proto]
