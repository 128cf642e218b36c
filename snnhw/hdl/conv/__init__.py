"""Convolution: patches in, and pooled spikes out."""
