"""Finds the LaTeX in a text, leaving prices and code alone, and draws it within a bounded effort."""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from inspect import CO_GENERATOR
from types import FrameType

MAX_LENGTH = 2000
SIZE = 20  # Pixels to the em, in a drawing.
# Effort is counted in function calls, not seconds, so that every rater sees the same. A million takes a second or two.
_CALLS_PER_FORMULA = 400_000
_PIXELS_PER_CALL = 4  # A large drawing costs memory, however few calls made it.
_UNITS_PER_OPENING = 5  # Of a budget: the search for a formula's end.
_SCANNED_PER_UNIT = 200  # Characters.
_DRAWING = threading.Lock()  # The library's fonts are read as it draws.

_INSIDE = rf"(?:(?!\n[ \t]*\n).){{1,{MAX_LENGTH}}}?"
_START = re.compile(r"^[ \t>]*(`{3,}+|~{3,}+)[^`\n]*$|(`+)|\\[\\$]|\$|\\[(\[]|\\begin\{", re.MULTILINE)
_FORMS = (
    (re.compile(rf"\$\$({_INSIDE})\$\$|\\\[({_INSIDE})\\\]", re.DOTALL), True),
    (re.compile(rf"(\\begin\{{([a-zA-Z]{{1,20}}\*?)\}}{_INSIDE}\\end\{{\2\}})", re.DOTALL), True),
    (re.compile(rf"\\\(({_INSIDE})\\\)", re.DOTALL), False),
)
_DOLLARS = re.compile(rf"\$((?:\\.|(?!\n[ \t]*\n)[^$\\`]){{1,{MAX_LENGTH}}})\$(?!\d|<<)", re.DOTALL)
_PROSE = re.compile(r"[A-Za-z]{3,}[,.]? [A-Za-z]{2,}|[A-Za-z]{2,}[,.]? [A-Za-z]{3,}|\d [a-z]{3,}|<<|>>")


@dataclass(frozen=True, slots=True)
class Formula:
    """A formula's position in a text, and its source. A `display` formula stands on a line of its own."""

    start: int
    end: int
    tex: str
    display: bool


@dataclass(frozen=True, slots=True)
class FormulaDrawing:
    """A drawn formula, and its source."""

    svg: bytes  # In black. The baseline is at y = 0 of its view box.
    tex: str


def _is_maths(tex: str, following: str) -> bool:
    """Tell whether the text between two dollar signs is a formula, and not what leads from one price to the next."""
    if re.search(r"\\[a-zA-Z]|[\^_]\{", tex):
        return True
    bare = tex.strip()
    if not bare or _PROSE.search(tex) or bare[-1] in "=+-*/(<>" or (following.isalnum() and bare[-1] in ",;:"):
        return False
    return tex == bare or (not bare[0].isdigit() and not following.isalnum() and not re.search("[A-Za-z]{3}", bare))


def find(text: str, spend: Callable[[int], None] = lambda _: None) -> Iterator[Formula]:
    """Yield the formulas in order. `spend` is told what each search costs, and may raise to end the work."""
    at = 0
    while start := _START.search(text, at):
        at = start.end()
        if start[1] or start[2]:
            closing = rf"^[ \t>]*{start[1]}+[ \t]*$|\Z" if start[1] else rf"(?<!`){start[2]}(?!`)|(?=\n[ \t]*\n)|\Z"
            end = re.compile(closing, re.MULTILINE).search(text, at)
            if end:
                spend(1 + (end.end() - at) // _SCANNED_PER_UNIT)
                if start[1] or end[0]:
                    at = end.end()
            continue
        spend(_UNITS_PER_OPENING)
        if formula := _formula_at(text, start.start()):
            at = formula.end
            yield formula


def _formula_at(text: str, start: int) -> Formula | None:
    """Return the formula that opens at `start`, if one does."""
    for pattern, display in _FORMS:
        if match := pattern.match(text, start):
            return Formula(start, match.end(), match[1] or match[2], display)
    match = _DOLLARS.match(text, start)
    if match and _is_maths(match[1], text[match.end() : match.end() + 1]):
        return Formula(start, match.end(), match[1], False)
    return None


class _TooHardError(BaseException):
    """Not an Exception, which the library might catch and carry on from."""


def _prepared(tex: str) -> str:
    """Rewrite LaTeX in the part of it that the library draws."""
    tex = re.sub(r"(?<!\\)%", r"\\%", tex)  # In a model's answer this is a percent sign, not a comment.
    tex = re.sub(r"\\(begin|end)\{(?:align|aligned|eqnarray|gather)\*?\}", r"\\\1{align*}", tex)
    tex = re.sub(r"\\(?:begin|end)\{equation\*?\}|\\!", "", tex)
    tex = re.sub(r"\\bold(?![a-zA-Z])", r"\\mathbf", tex)
    return re.sub(r"\\[dt]frac(?![a-zA-Z])", r"\\frac", tex)


@lru_cache(maxsize=4096)
def draw(tex: str, display: bool, most_calls: int = _CALLS_PER_FORMULA) -> tuple[FormulaDrawing | None, int]:
    """Return the drawing, or None where it cannot be made whole, and the calls that were spent."""
    with _DRAWING:
        return _draw(tex, display, min(most_calls, _CALLS_PER_FORMULA))


def _draw(tex: str, display: bool, most_calls: int) -> tuple[FormulaDrawing | None, int]:
    from xml.etree.ElementTree import tostring

    import ziamath

    ziamath.config.svg2 = False  # Qt reads SVG Tiny only.
    calls = 0

    # The library's time is exponential in nesting, in more ways than a look at the source can foresee.
    def count(frame: FrameType, _event: str, _argument: object) -> None:
        nonlocal calls
        calls += 1
        # Raised in a generator that is being closed, or in a finalizer, it would be ignored and end the count.
        if (
            calls > most_calls
            and not frame.f_code.co_flags & CO_GENERATOR
            and frame.f_globals.get("__name__", "").startswith("zia")
        ):
            raise _TooHardError

    tracer = sys.gettrace()
    sys.settrace(count)
    try:
        maths = ziamath.Latex(_prepared(tex), size=SIZE, inline=not display)
        picture = maths.svgxml()
        svg = tostring(picture)
        shown = "".join(maths.mathml.itertext())
        *_, width, height = map(float, picture.attrib["viewBox"].split())
        area_calls = int(abs(width * height)) // _PIXELS_PER_CALL
    except (Exception, _TooHardError):
        return None, calls
    finally:
        sys.settrace(tracer)
    if area_calls > most_calls:
        return None, calls
    # An unknown command comes out as its name, and some known ones drop their arguments.
    digits = re.findall(r"\d", re.sub(r"\\[hv]space\*?\{[^}]*\}|\\\\\[[^\]]*\]", "", tex))
    is_whole = not re.search(r"\\[a-zA-Z]", shown) and len(digits) <= sum(map(str.isdigit, shown))
    drawing = FormulaDrawing(svg, tex) if is_whole else None
    return drawing, calls + area_calls
