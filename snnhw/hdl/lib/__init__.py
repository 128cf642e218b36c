"""Building blocks that know nothing of neurons: memories, pipelines, random numbers."""
