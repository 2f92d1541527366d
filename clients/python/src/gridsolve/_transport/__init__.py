"""Channels, and the attempts at a call."""
