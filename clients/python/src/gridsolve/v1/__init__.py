"""Messages generated from the contract, for callers who want gRPC without this client."""
