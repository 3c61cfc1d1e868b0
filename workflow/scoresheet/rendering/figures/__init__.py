"""Figures. This module has their look: the colours, the fonts, and the PNG palette made of them.

`run`, `dataset` and `paper` each draw their own figures on a `canvas`, and compute no statistics.
"""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.typing import ColorType
from PIL import Image

from scoresheet.core.model import Floats

DPI = 150
FONT_SIZE = 9
# A new colour also needs a place in `_palettes`.
# Blue and orange can be told apart with every common form of colour blindness.
BLUE, ORANGE, INK, GREY, PALE = "#1f63a8", "#c8611a", "#1c2530", "#66707c", "#e6e9ed"
LIGHT_BLUE = "#84a9cf"
# The colours of curves. The last four are from Okabe and Ito's palette for colour blindness.
LINES = (BLUE, ORANGE, *(mpl.color_sequences["okabe_ito"][index] for index in (3, 7, 2, 1)))
# All of these shades are light enough for dark text.
SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f9fc", "#5f9bd6"], N=40)

_CJK_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "WenQuanYi Zen Hei")
FONTS = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in font_manager.get_font_names())]

_SETTINGS: dict[Any, Any] = {
    **{key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"},
    "font.family": FONTS,
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.hinting": "no_hinting",
    "text.parse_math": False,
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "grid.color": PALE,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "pdf.fonttype": 42,
    "svg.hashsalt": "scoresheet",
}
_drawing = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """Replaces the caller's matplotlib settings with ours. Build and save figures inside it.

    Only one thread at a time may enter, because charts are reused. Do not yield inside it, or the
    caller's code would run with our settings. Do not import seaborn inside it, or
    `seaborn.reset_orig` would restore ours.
    """
    # Setting a key validates it. Setting all of them would take as long as drawing a figure.
    with _drawing, mpl.rc_context({k: v for k, v in _SETTINGS.items() if mpl.rcParams[k] != v}):
        yield


def png(canvas: FigureCanvasAgg) -> bytes:
    """Encodes the pixels with a palette, which is four times as fast and gives half the bytes."""
    size, file = canvas.get_width_height(), io.BytesIO()
    image = Image.frombytes("RGB", size, canvas.buffer_rgba(), "raw", "RGBX")
    for_lookup, exact = _palettes()
    indexed = image.quantize(palette=for_lookup, dither=Image.Dither.NONE)
    indexed.putpalette(exact)
    indexed.save(file, "png", compress_level=2, dpi=(DPI, DPI))
    return file.getvalue()


@cache
def _palettes() -> tuple[Image.Image, bytes]:
    """One palette serves all figures, since fitting one to each would cost the time that it saves.

    Pillow looks up a pixel by six bits of each channel, so it gets a rounded copy to search.
    """
    solid = ["white", INK, GREY, PALE, LIGHT_BLUE, *LINES, *SHADES(np.arange(SHADES.N))]
    # Smooth edges need blends of each colour with its background.
    blends = [
        _blend(INK, "white", 24),
        *(_blend(colour, "white", 14) for colour in (GREY, *LINES)),
        *(_blend(INK, SHADES(shade), 10) for shade in (0.25, 0.5, 0.75, 1.0)),
        *(_blend(colour, BLUE, 2) for colour in (INK, *LINES[1:])),
    ]
    colours = np.rint(np.concatenate([list(map(to_rgb, solid)), *blends]) * 255).astype(np.uint8)
    rounded, first = np.unique(colours // 4 * 4, axis=0, return_index=True)
    for_lookup = Image.new("P", (1, 1))
    for_lookup.putpalette(rounded.tobytes())
    return for_lookup, colours[first].tobytes()


def _blend(a: ColorType, b: ColorType, steps: int) -> Floats:
    return np.linspace(to_rgb(a), to_rgb(b), steps + 2)[1:-1]
