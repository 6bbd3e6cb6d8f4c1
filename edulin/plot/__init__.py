"""The lessons' figures. Each function takes `ax=`, returns it, and changes no global style."""

from edulin.extras import require

require("matplotlib", "plot")

from edulin.plot.animation import animate  # noqa: E402
from edulin.plot.boundaries import boundary  # noqa: E402
from edulin.plot.choices import errors, roc, weights  # noqa: E402
from edulin.plot.fits import fit  # noqa: E402
from edulin.plot.histograms import histogram  # noqa: E402
from edulin.plot.paths import path  # noqa: E402
from edulin.plot.progress import loss  # noqa: E402
from edulin.plot.topics import confusion, top_words  # noqa: E402

__all__ = [
    "animate",
    "boundary",
    "confusion",
    "errors",
    "fit",
    "histogram",
    "loss",
    "path",
    "roc",
    "top_words",
    "weights",
]
