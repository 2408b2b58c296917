"""Writes the window's drawing of a formula as SVG for a page: in the text's colour and size, on its baseline.

The SVG is built anew from the drawing's numbers, so nothing else that TeX can put there reaches the page.
"""

import re
from html import escape
from xml.etree.ElementTree import Element, fromstring

from annotator.media.text import formulas
from annotator.media.text.formulas import FormulaDrawing

_UNITS_PER_PIXEL = 20  # Fine enough for whole numbers.
_UNITS_PER_EM = formulas.SIZE * _UNITS_PER_PIXEL / 1.14  # The maths font is small for its size.
_MIDDLE = -0.27 * _UNITS_PER_EM  # Half the height of an x. A browser centres the drawing there.
_SEGMENT = re.compile(r"([MLQCZ])([^MLQCZ]*)")
_MEASURES = ("x", "y", "width", "height", "cx", "cy", "rx", "ry", "stroke-width")


def _units(pixels: float) -> int:
    return round(round(pixels, 3) * _UNITS_PER_PIXEL)


def _outline(path: str) -> tuple[str, str]:
    """Return where a path starts, and its outline from there, which is the same wherever a glyph stands."""
    segments = [(command, list(map(float, numbers.split()))) for command, numbers in _SEGMENT.findall(path)]
    start = segments[0][1] if segments else [0, 0]
    outline = []
    for command, numbers in segments:
        offsets = (_units(number - start[index % 2]) for index, number in enumerate(numbers))
        outline.append(command + " ".join(map(str, offsets)).replace(" -", "-"))
    return f"{_units(start[0])} {_units(start[1])}", "".join(outline)


def _shape(shape: Element, glyphs: dict[str, int]) -> str:
    attributes = {name: str(_units(float(shape.attrib[name]))) for name in _MEASURES if name in shape.attrib}
    if "stroke-width" in attributes:
        attributes["class"] = "stroked"
    tag = shape.tag.rpartition("}")[2]
    if tag == "path":
        start, outline = _outline(shape.get("d", ""))
        attributes["transform"] = f"translate({start})"
        if outline not in glyphs:
            attributes["d"] = outline
        attributes["data-glyph"] = str(glyphs.setdefault(outline, len(glyphs)))
    elif tag not in ("rect", "ellipse"):
        return ""
    written = " ".join(f"{name}='{value}'" for name, value in attributes.items())  # JSON would escape double quotes.
    return f"<{tag} {written}/>"


def as_html(drawing: FormulaDrawing, glyphs: dict[str, int]) -> str:
    """Return a drawing as an element whose accessible name is its TeX.

    `glyphs` numbers the outlines that a text has had so far. Each is written once, and rich-text.js repeats it.
    """
    picture = fromstring(drawing.svg)
    left, top, width, height = (_units(float(number)) for number in picture.attrib["viewBox"].split())
    half = round(max(_MIDDLE - top, top + height - _MIDDLE, 1))
    shapes = "".join(_shape(shape, glyphs) for shape in picture.iter())
    return (
        f'<svg class="formula" role="img" aria-label="{escape(drawing.tex)}" '
        f'viewBox="{left} {round(_MIDDLE) - half} {width} {2 * half}" '
        f'width="{width / _UNITS_PER_EM:.2f}em" height="{2 * half / _UNITS_PER_EM:.2f}em">{shapes}</svg>'
    )
