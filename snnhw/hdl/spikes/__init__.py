"""Spike trains on their way to a layer: sorting, storing and counting them."""
