# The committed stubs. Run clients/generate, which fetches the pinned generators first.
# The Node and Java programs generate theirs from proto/ whenever they are built.
version: v2
plugins:
  - protoc_builtin: python
    protoc_path: clients/.build/protoc
    out: clients/python/src
  - protoc_builtin: pyi
    protoc_path: clients/.build/protoc
    out: clients/python/src
  # The contract's go_package is no import path that a module could have, so each program maps
  # the files into its own module.
  - local: [go, -C, clients/go, tool, protoc-gen-go]
    out: clients/go
    opt: &go_options
      - module=example.com/gridsolve-client
      - Mgridsolve/v1/grid.proto=example.com/gridsolve-client/gridsolvev1
      - Mgridsolve/v1/solver.proto=example.com/gridsolve-client/gridsolvev1
  - local: [go, -C, clients/go, tool, protoc-gen-go-grpc]
    out: clients/go
    opt: *go_options
