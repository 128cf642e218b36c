"""How a host reaches a retina without layers: through two registers that the link adds.

An image and its spikes are too long for one frame, and reads and writes already go in pieces that
may be repeated.
"""

from typing import NamedTuple

from snnhw.ir.encoders.retina import RetinaEncoder
from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import PIXEL_MAX, WORD_BITS, WORD_MAX
from snnhw.ir.protocol import MAX_READ_WORDS


class RetinaWindow(NamedTuple):
    image: Register
    spikes: Register
    words_per_spike: int  # Low word first. All ones, past the last spike.


def retina_window(retina: RetinaEncoder) -> RetinaWindow:
    words = 1 if retina.cells < 2**WORD_BITS else 2
    rows = -(-retina.spikes * words // MAX_READ_WORDS)
    return RetinaWindow(
        Register("image", 0x0E, "A pixel per word.", 0, PIXEL_MAX, retina.width, retina.height),
        Register("spikes", 0x0F, "The cells in rank order.", 0, WORD_MAX, MAX_READ_WORDS, rows),
        words,
    )
