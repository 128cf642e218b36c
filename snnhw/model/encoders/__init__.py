"""The parts of the encoders that round nothing, and so serve both models."""
