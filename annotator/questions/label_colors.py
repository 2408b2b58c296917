"""The colour of a label, on its button and on its marks."""

import colorsys
from collections.abc import Sequence
from functools import lru_cache

from annotator.model.values import Value
from annotator.questions.base import Option

# None is green or red: a label's place in a list says nothing about whether it is good or bad.
DEFAULT_COLORS = (
    "#ffd43b",
    "#74c0fc",
    "#d0bfff",
    "#ffc078",
    "#66d9e8",
    "#e599f7",
    "#ced4da",
    "#91a7ff",
    "#d2b48c",
    "#b197fc",
    "#a5d8ff",
    "#94a3b8",
)
# Between these luminances a colour carries dark text at a contrast of 4.5, and shows on the cards of both themes.
_DARKEST = 0.22
_LIGHTEST = 0.75


def _luminance(color: bytes) -> float:
    """Return a colour's relative luminance, as WCAG defines it."""
    shares = (level / 255 for level in color)
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in shares)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


@lru_cache(maxsize=1024)
def legible(name: str) -> str:
    """Return a "#rrggbb" colour as it is drawn: the same hue, but lighter if very dark and darker if very light."""
    color = bytes.fromhex(name.removeprefix("#"))
    hue, lightness, saturation = colorsys.rgb_to_hls(*(level / 255 for level in color))
    while not _DARKEST <= _luminance(color) <= _LIGHTEST:
        lightness += (1 if _luminance(color) < _DARKEST else -1) / 255
        color = bytes(round(255 * share) for share in colorsys.hls_to_rgb(hue, lightness, saturation))
    return f"#{color.hex()}"


def label_color(options: Sequence[Option], value: Value) -> str:
    """Return the colour of a label: the one that the lead set, or else its default."""
    index = [option.value for option in options].index(value)
    option = options[index]
    place = option.color_number - 1 if option.color_number else index
    return legible(option.color or DEFAULT_COLORS[place % len(DEFAULT_COLORS)])
