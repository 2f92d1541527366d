"""What calls return, and how it is read from the contract's responses."""
