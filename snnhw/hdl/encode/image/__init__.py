"""The filter encoder: from pixels to their firing times."""
