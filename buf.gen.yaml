version: v2
plugins:
  - local: node_modules/.bin/protoc-gen-es
    out: libs/contracts/src/gen
    opt: [target=ts, import_extension=ts, erasable_syntax=true]
