version: v2
inputs:
  - directory: .
    # nice-grpc-server-health brings its own code. The file is here for reflection to describe.
    exclude_paths:
      - proto/grpc/health
plugins:
  - local: node_modules/.bin/protoc-gen-ts_proto
    out: packages/api/src/gen
    strategy: all
    opt:
      - outputServices=grpc-js
      - outputClientImpl=false
      - esModuleInterop=true
      - importSuffix=.ts
      - env=node
      - oneof=unions-value
      - enumsAsLiterals=true
      - stringEnums=true
      - useExactTypes=false
      - outputJsonMethods=false
      - exportCommonSymbols=false
      - annotateFilesWithVersion=false
