"""Recordings of event cameras, from files and from arrays."""

from snnhw.data.events.files import SUFFIXES, read_events
from snnhw.data.events.recording import EventRecording, Events, as_events, is_events

__all__ = ["SUFFIXES", "EventRecording", "Events", "as_events", "is_events", "read_events"]
