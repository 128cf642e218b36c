"""Data sets: splits, labels and the ways people store them. Each kind of sample has a package."""
