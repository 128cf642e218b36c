"""Neurons: integration, leak, firing, inhibition and homeostasis."""
