# From the repository's root: docker build -f deploy/Dockerfile -t gridsolve:0.3.0 .

FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# For TLS to a span collector, and for the commands that call a server.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /src/target/release/gridsolve /usr/local/bin/gridsolve
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# Beyond loopback, so it starts only with tokens, client certificates or --allow-unauthenticated.
ENV GRIDSOLVE_LISTEN=0.0.0.0:50051
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=5s CMD ["gridsolve", "health", "--server", "http://127.0.0.1:50051"]
# No shell stands between, so that SIGTERM reaches the server and it drains.
ENTRYPOINT ["gridsolve"]
CMD ["serve"]
