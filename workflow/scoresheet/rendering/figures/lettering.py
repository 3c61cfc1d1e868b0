"""Text in figures: what the fonts can show, how wide it is, and a fast way to draw it."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, IdentityTransform, Transform

from scoresheet.core import wording
from scoresheet.rendering.figures import FONT_SIZE, FONTS, INK

# Latin letters and the symbols that we use. Other text may need shaping, or another font.
_SIMPLE_TEXT = re.compile(r"[ -~¡-ſ–…−→]+")
# The middle of a digit is this far above the baseline, as a share of the font size.
_DIGIT_MIDDLE = 0.36
_SHARE_LEFT_OF_ANCHOR = {"left": 0, "center": 0.5, "right": 1}


@cache
def _fonts() -> list[FT2Font]:
    return [FT2Font(font_manager.findfont(name)) for name in FONTS]


@cache
def _advance(character: str) -> float | None:
    """A character's width as a share of the font size, or None if no font has it."""
    for font in _fonts():
        if font.get_char_index(ord(character)):
            glyph = font.load_char(ord(character), LoadFlags.NO_SCALE)
            return float(glyph.horiAdvance / font.units_per_EM)
    return None


@lru_cache(maxsize=4096)
def _width_in_ems(text: str) -> float:
    return sum(_advance(character) or 0 for character in text)


def text_width(texts: Iterable[str], size: float = FONT_SIZE) -> float:
    """The width in inches of the widest of these texts."""
    return max(map(_width_in_ems, texts), default=0) * size / 72


@lru_cache(maxsize=4096)
def fit_text(text: str, room: float = 100, size: float = FONT_SIZE) -> str:
    """Makes a user's text safe to draw in `room` inches.

    A character that no font has is written as its code point. Text that is too wide loses its
    middle, because names tend to differ at their ends.
    """
    plain = wording.printable(text if len(text) <= 1000 else f"{text[:500]}…{text[-499:]}")
    pieces = [wording.code_point(c) if _advance(c) is None else c for c in plain]
    ends = np.cumsum([0, *map(_width_in_ems, pieces)]) * size / 72
    if ends[-1] > room:
        half = (room - text_width("…", size)) / 2
        head, tail = np.searchsorted(ends, [half, ends[-1] - half])
        pieces[head - 1 : tail] = "…"
    return "".join(pieces)


def fit_names(names: Sequence[str], room: float = 4, size: float = FONT_SIZE) -> list[str]:
    """Like `fit_text`, but takes up to four times the room if that keeps the names distinct."""
    for times in (1, 2, 4):
        shown = [fit_text(name, room * times, size) for name in names]
        if len(set(shown)) == len(set(names)):
            break
    return shown


class Label(NamedTuple):
    """A text and its anchor. The text is centred vertically on the anchor."""

    x: float
    y: float
    text: str
    align: Literal["left", "center", "right"] = "left"
    size: float = FONT_SIZE
    colour: str = INK
    angle: float = 0


class Labels(Artist):
    """Draws many labels as one artist.

    Matplotlib lays out and renders every glyph of a `Text` each time, which would be most of a
    figure's cost. So in a PNG, simple text is drawn from cached outlines.
    """

    def __init__(self, transform: Transform, labels: Iterable[Label]) -> None:
        super().__init__()
        self.set_transform(transform)
        self.labels = [label for label in labels if label.text]

    def draw(self, renderer: RendererBase) -> None:
        anchors = np.reshape([(label.x, label.y) for label in self.labels], (-1, 2))
        pixels = self.get_transform().transform(anchors).tolist()
        pixels_per_point, pen = np.asarray(renderer.points_to_pixels(1)).item(), renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        for label, (x, y) in zip(self.labels, pixels, strict=True):
            # Points are complex numbers here. `em` is one font size in the direction of the text.
            direction = np.exp(1j * np.radians(label.angle)) if label.angle else 1
            em = label.size * pixels_per_point * direction
            baseline = complex(x, y) - em * _DIGIT_MIDDLE * 1j
            if isinstance(renderer, RendererAgg) and _SIMPLE_TEXT.fullmatch(label.text):
                start = (
                    baseline - em * _width_in_ems(label.text) * _SHARE_LEFT_OF_ANCHOR[label.align]
                )
                # A baseline between two rows of pixels would blur the text.
                origin = start.real, round(start.imag)
                placement = Affine2D.from_values(em.real, em.imag, -em.imag, em.real, *origin)
                renderer.draw_path(pen, _outline(label.text), placement, to_rgba(label.colour))
            else:
                self._as_text(label, baseline).draw(renderer)
        pen.restore()

    def _as_text(self, label: Label, baseline: complex) -> Text:
        return Text(
            baseline.real,
            baseline.imag,
            label.text,
            color=label.colour,
            size=label.size,
            horizontalalignment=label.align,
            rotation=label.angle,
            rotation_mode="anchor",
            transform=IdentityTransform(),
            figure=self.figure,
        )


@cache
def _glyph(character: str) -> Path:
    """A character's outline at a font size of 1."""
    if character == " ":
        return Path(np.empty((0, 2)), np.empty(0, Path.code_type))
    glyph = TextPath((0, 0), character, size=1)
    return Path(glyph.vertices, glyph.codes)


@lru_cache(maxsize=4096)
def _outline(text: str) -> Path:
    glyphs = list(map(_glyph, text))
    vertices = np.concatenate([glyph.vertices for glyph in glyphs])
    starts = np.cumsum([0, *map(_width_in_ems, text[:-1])])
    vertices[:, 0] += np.repeat(starts, list(map(len, glyphs)))
    return Path(vertices, np.concatenate([np.asarray(glyph.codes) for glyph in glyphs]))
