"""What users write: the description, its schema and the presets."""
