"""The weights."""
