"""The rank-order retina. `ganglia.Retina` is the whole of it."""
