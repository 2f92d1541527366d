"""Arguments as the contract's requests."""
