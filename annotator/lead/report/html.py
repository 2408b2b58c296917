"""Sets the parts of a report as one HTML page that runs no script and fetches nothing."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotator.base.bundled import bundled
from annotator.lead.report.parts import ChartFigure, ReportSection
from annotator.lead.report.records import ReportTable
from annotator.media import charts

_WIDTH = 760


@dataclass(frozen=True, slots=True)
class Front:
    """What stands above the sections."""

    title: str
    byline: str
    dateline: str
    counts: Sequence[tuple[str, str]]


def render(front: Front, parts: Sequence[ReportSection], numbers: Mapping[str, str]) -> str:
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
    blocks = [block for part in parts for block in part.blocks]
    counted = {
        id(one): n
        for kind in (ReportTable, ChartFigure)
        for n, one in enumerate((b for b in blocks if isinstance(b, kind)), 1)
    }
    html = environment.get_template("report.html").render(
        front=front,
        parts=parts,
        numbers=numbers,
        style=style,
        style_hash=b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        kind=lambda block: type(block).__name__,
        number=lambda block: counted[id(block)],
        svg=lambda chart: charts.svg(chart, _WIDTH, titled=False),
    )
    return html.encode(errors="replace").decode()  # A file's name need not be valid text.
