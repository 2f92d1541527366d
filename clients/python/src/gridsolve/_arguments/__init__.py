"""What callers give, and its checks."""
