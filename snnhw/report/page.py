"""A report as one HTML file that needs no other file, no network and no script.

A page's template extends `page.html`, and takes its parts from the macros in `pieces.html`.
"""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from snnhw.report import curves, precision, tiles
from snnhw.report.confusion import confusion
from snnhw.report.counts import spike_counts
from snnhw.report.mistakes import misclassified
from snnhw.report.raster import raster
from snnhw.report.sketches import Sketcher
from snnhw.report.weights import weight_sheet
from snnhw.report.wording import (
    RESOURCE_NAMES,
    counted,
    held_back,
    outline,
    paths_run,
    rare,
    sampling_noise,
    saturations,
    split_noun,
    use_of_labels,
)

_PAGES = Environment(
    loader=PackageLoader("snnhw.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters |= {
    "percent": lambda share, digits=1: f"{share:.{digits}%}",
    "number": "{:,.0f}".format,
    "short": "{:.4g}".format,
    "signed_points": lambda share: f"{100 * share:+z.2f}".replace("-", "\N{MINUS SIGN}"),
    "rare": rare,
    "saturations": saturations,
    "counted": counted,
    "paths_run": paths_run,
}
_PAGES.globals |= {
    "curves": curves,
    "precision": precision,
    "tiles": tiles,
    "confusion": confusion,
    "misclassified": misclassified,
    "raster": raster,
    "spike_counts": spike_counts,
    "sketcher": Sketcher,
    "held_back": held_back,
    "split_noun": split_noun,
    "weight_sheet": weight_sheet,
    "outline": outline,
    "sampling_noise": sampling_noise,
    "use_of_labels": use_of_labels,
    "RESOURCE_NAMES": RESOURCE_NAMES,
}


def render(template: str, **values: Any) -> bytes:
    # A file's name need not be valid Unicode.
    return _PAGES.get_template(template).render(values).encode(errors="replace")
