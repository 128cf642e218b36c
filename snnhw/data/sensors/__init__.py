"""Signals, tables of features, sound and events: from files and arrays to what a chip takes."""
