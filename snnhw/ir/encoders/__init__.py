"""The encoders' constants, one module for each."""

from collections.abc import Callable
from typing import Any

from snnhw.ir.encoders import audio, events, features, filter, retina, signal, stepped
from snnhw.ir.encoders.encoder import Encoder

# By the `rule` of [encoder]: a function of that table and of the graph's input.
ENCODERS: dict[str, Callable[[Any, Any], Encoder]] = {
    "events": events.lower,
    "features": features.lower,
    "filter": filter.lower,
    "retina": retina.lower,
    "signal": signal.lower,
    "audio": audio.lower,
    "spikes": stepped.lower_spikes,
    "frames": stepped.lower_frames,
    "rate": stepped.lower_pixels,
    "current": stepped.lower_pixels,
}
