"""Arrays to protobuf's bytes, and back."""
