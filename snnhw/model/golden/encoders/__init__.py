"""The encoders in integers, one module for each."""

from collections.abc import Callable
from functools import partial
from typing import Any

from snnhw.model.encoders.encoder import Encoder
from snnhw.model.encoders.events import EventCoder
from snnhw.model.encoders.filter import TimeCoder
from snnhw.model.encoders.levels import LevelCoder
from snnhw.model.encoders.retina import RankCoder
from snnhw.model.encoders.stepped import FrameCoder, PixelCoder, SpikeCoder
from snnhw.model.golden import retina
from snnhw.model.golden.encoders import filter
from snnhw.model.golden.encoders.audio import GoldenAudioCoder

golden_retina = partial(RankCoder, respond=retina.responses, sort=retina.rank)

ENCODERS: dict[str, Callable[[Any], Encoder]] = {
    "events": EventCoder,
    "filter": partial(TimeCoder, firing_times=filter.firing_times),
    "levels": LevelCoder,
    "retina": golden_retina,
    "audio": GoldenAudioCoder,
    "spikes": SpikeCoder,
    "frames": FrameCoder,
    "pixels": PixelCoder,
}
