"""The clients, which take a call through the other packages."""
