version: v2
clean: true
inputs:
  - directory: .
    paths:
      - proto/hookline
      - node_modules/google-proto-files/google/rpc/status.proto
      - node_modules/google-proto-files/google/rpc/error_details.proto
      - node_modules/grpc-health-check/proto/health
    exclude_types:
      - buf.validate.field
      - buf.validate.message
      - google.api.http
      - hookline.v1.permission
      - hookline.v1.Permission
      - hookline.v1.console
      - hookline.v1.ConsoleUse
      - hookline.v1.http_status
      - hookline.v1.json_text
      - hookline.v1.http_header
      - hookline.v1.item_results
      - hookline.v1.credential
      - hookline.v1.merged
      - hookline.v1.without_data
      - hookline.v1.event_data
      - hookline.v1.conditions
      - hookline.v1.needs_data
      - hookline.v1.changes_without_data
plugins:
  - local: node_modules/.bin/protoc-gen-ts_proto
    out: clients/typescript/src/gen
    strategy: all
    opt:
      - outputServices=grpc-js
      - outputJsonMethods=false
      - esModuleInterop=true
      - importSuffix=.js
      - env=node
      - useDate=true
      - stringEnums=true
      - enumsAsLiterals=true
      - oneof=unions-value
      - useExactTypes=false
      - exportCommonSymbols=false
      - annotateFilesWithVersion=false
