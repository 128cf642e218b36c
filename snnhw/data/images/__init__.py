"""Images: the files that hold them, and their preparation for a network."""
