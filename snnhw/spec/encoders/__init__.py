"""The keys of the encoders, one module for each."""
