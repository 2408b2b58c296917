"""Renders the sections of a report as one HTML page that runs no script and fetches nothing."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotator.base.bundled import bundled
from annotator.lead.report.records import ReportTable
from annotator.lead.report.sections import ChartFigure, ReportSection
from annotator.media import charts

_CHART_WIDTH = 760


@dataclass(frozen=True, slots=True)
class FrontMatter:
    """What stands above the sections."""

    title: str
    byline: str
    dateline: str
    counts: Sequence[tuple[str, str]]


def render(front: FrontMatter, sections: Sequence[ReportSection], numbers: Mapping[str, str]) -> str:
    """Return the page. `numbers` has the number or letter of each section, by its key."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    folder = bundled("resources") / "report"
    style = (folder / "report.css").read_text(encoding="utf-8")
    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    blocks = [block for section in sections for block in section.blocks]
    block_numbers: dict[int, int] = {}  # Tables and figures are numbered apart.
    for kind in (ReportTable, ChartFigure):
        of_kind = [block for block in blocks if isinstance(block, kind)]
        block_numbers |= {id(block): number for number, block in enumerate(of_kind, 1)}
    html = environment.get_template("report.html").render(
        front=front,
        sections=sections,
        numbers=numbers,
        style=style,
        style_hash=b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        kind=lambda block: type(block).__name__,
        number=lambda block: block_numbers[id(block)],
        svg=lambda chart: charts.svg(chart, _CHART_WIDTH, titled=False),
    )
    return html.encode(errors="replace").decode()  # A file's name need not be valid text.
