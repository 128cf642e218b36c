"""What is derived from a description: the graph, its integers, its memory map and the protocol."""
