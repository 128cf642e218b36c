"""The encoder for event cameras."""
