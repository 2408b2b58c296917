"""Charts as SVG text."""

import math
from xml.etree import ElementTree

import pytest

from annotator.media.charts import draw
from annotator.media.svg import width_of, wrapped
from annotator.model.charts import Bars, ChartRow, Dots, Matrix, MatrixCell

NAMES = (
    "<script>alert(1)</script>",
    'a "b" & \x00c\ud800',
    "هل الإجابة صحيحة؟ " * 9,
    "这个回答是否正确" * 12,
    "x" * 300,
    "",
)


def parts(chart, tag, **options):
    return list(ElementTree.fromstring(draw(chart, **options).svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


@pytest.mark.parametrize("size", [0, 1, 6, 60])
@pytest.mark.parametrize("width", [320, 720])
def test_any_names_stay_text_inside_the_picture(size, width):
    names = (NAMES * 10)[:size]
    rows = tuple(ChartRow(name, at - 1.0, (at - 2.0, at + 0.0), name, (name,)) for at, name in enumerate(names))
    cells = {(a, b): MatrixCell(a - b, names[a]) for a in range(size) for b in range(size)}
    for chart in (Dots(NAMES[0], rows, "α", ("n",)), Bars("", rows), Matrix(NAMES[1], names, names, cells, centre=0)):
        drawing = draw(chart, width)
        assert {one.tag.partition("}")[2] for one in ElementTree.fromstring(drawing.svg).iter()} <= {
            *("svg", "title", "desc", "rect", "text", "circle", "path")
        }
        for x, y, wide, tall in (spot.box for spot in drawing.spots):
            assert 0 <= x <= x + wide <= drawing.width
            assert 0 <= y < y + tall <= drawing.height


def test_dots_lie_in_proportion_and_are_told_in_words():
    rows = (
        ChartRow("a", 0, (-0.001, 0.5), beside=("7",)),
        ChartRow("b", 0.25),
        ChartRow("c", 1),
        ChartRow("d", None, note="Withheld."),
    )
    chart = Dots("Title", rows, "α", ("Units",))
    a, b, c = (float(one.get("cx")) for one in parts(chart, "circle"))
    assert (b - a) / (c - a) == pytest.approx(0.25, abs=0.001)
    assert parts(chart, "desc")[0].text == "a: α 0.00, 0.00 to 0.50, Units 7. b: α 0.25. c: α 1.00. d: Withheld."


def test_what_is_no_number_is_not_drawn():
    chart = Dots("Title", (ChartRow("a", math.nan), ChartRow("b", 1, (0, math.inf))))
    assert len(parts(chart, "circle")) == 1
    assert not any(word in draw(chart).svg for word in ("nan", "inf"))


def test_a_long_name_keeps_both_ends():
    (line,) = wrapped("meta-llama/Llama-3.1-405B-Instruct-Turbo-v2", 150, 13)
    assert (line[:6], line[-3:], width_of(line, 13) <= 150) == ("meta-l", "-v2", True)
