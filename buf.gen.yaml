# `buf generate` writes the Go stubs to go/v1. It needs only buf, Go and proto/ beside this file.
# clients/generate runs it for the committed stubs; docs/clients.md has the other languages.
version: v2
inputs:
  - directory: proto
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12]
    out: go
    opt: module=gridsolve
  - local: [go, run, google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2]
    out: go
    opt: module=gridsolve
