"""The encoder for sound."""
