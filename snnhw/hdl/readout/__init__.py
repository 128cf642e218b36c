"""From the last layer's activity to a class."""
